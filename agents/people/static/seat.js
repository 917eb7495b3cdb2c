// One seat's page: shows what the lobby has for it, and sends the person's replies. Text is only ever set as text.

import { deskOf } from "./desk.js";

const $ = (id) => document.getElementById(id);
const UNANSWERED = { deadline: "(time ran out)", left: "(you had left)", ok: "(nothing)" };
const remembered = `seat from ${location.pathname}`;
const showDesk = deskOf(act);
let open = null;

// The shared link leads back to the seat that it gave out, so that nobody takes two.
if (localStorage.getItem(remembered)) {
  const seat = `../${localStorage.getItem(remembered)}/`;
  if ((await fetch(`${seat}state`)).ok) location.replace(seat);
}

async function act(action) {
  try {
    const reply = await (await fetch("act", { method: "POST", body: JSON.stringify(action) })).json();
    $("error").textContent = reply.error ?? "";
    if (reply.seat) {
      localStorage.setItem(remembered, reply.seat);
      location.replace(`../${reply.seat}/`);
    }
    return !reply.error;
  } catch {
    $("error").textContent = "That was not sent. Try again.";
    return false;
  }
}

function bubble(text, className) {
  return Object.assign(document.createElement("li"), { textContent: text, className });
}

function statusOf(state) {
  if (state.stage === "left") return "You have left this session.";
  if (state.ended) return "The session is over. Thank you.";
  if (state.stage === "waiting") return `Waiting for ${state.missing} more to join. Keep this page open.`;
  return state.stage === "playing" && !open && !state.desk ? "Waiting for the others. Keep this page open." : "";
}

function render(state) {
  const before = open?.id;
  open = state.postings.find((posting) => posting.ask && !posting.response) ?? null;
  $("label").textContent = state.label || "Welcome";
  $("instructions").textContent = state.instructions;
  $("consent").textContent = state.consent;
  $("welcome").hidden = state.stage !== "consent";
  $("leave").hidden = state.ended || !["waiting", "playing"].includes(state.stage);
  $("reply").hidden = !open || state.ended;
  $("status").textContent = statusOf(state);
  $("postings").replaceChildren(
    ...state.postings.flatMap((posting) => [
      bubble(posting.text, posting === open ? "open" : ""),
      ...(posting.response ? [bubble(posting.response.text ?? UNANSWERED[posting.response.status], "mine")] : []),
    ]),
  );
  if (open && open.id !== before) {
    Object.assign($("text"), { value: "", inputMode: open.ask.whole_number?.[0] >= 0 ? "numeric" : "text" });
    $("text").focus();
  }
  showDesk(state.desk, state.ended || state.stage !== "playing");
  if (!state.desk) scrollTo(0, document.body.scrollHeight);
}

$("agree").onclick = async () => {
  $("agree").disabled = true;
  $("agree").disabled = await act({ agree: true });
};
$("leave").onclick = () => confirm("Leave for good? You cannot come back to this seat.") && act({ leave: true });
$("reply").onsubmit = (event) => {
  event.preventDefault();
  act({ id: open.id, text: $("text").value });
};

for (let tag = ""; ; ) {
  try {
    const response = await fetch(`state?have=${tag}`);
    if (response.status === 404) {
      render({ stage: "left", postings: [], instructions: "", consent: "" });
      break;
    }
    const state = await response.json();
    if (state.tag !== tag) render(state);
    tag = state.tag;
    if (state.ended || state.stage === "left") break;
  } catch {
    $("status").textContent = "The session cannot be reached. Trying again.";
    tag = "";
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
