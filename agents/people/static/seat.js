// One seat's page: shows the stage that the lobby has for it, and sends what the person does.

import { deskOf } from "./desk.js";
import { historyOf } from "./history.js";
import { $, keep, kept, pause, post, setText } from "./page.js";
import { surveyOf } from "./survey.js";

const WHY_GONE = {
  left: "You have left this session.",
  absent: "This page was closed for too long, so you no longer have your seat.",
  silent: "Several questions went unanswered, so you no longer have your seat.",
  removed: "The experimenter has ended your part in this session.",
};
const HEADING_OF_STAGE = { before: "survey-title", after: "survey-title", done: "closing-title" };
const LONGEST_POLL_MILLISECONDS = 25_000;
const seatKey = `seat ${location.search}`; // so that two participants can use one computer in turn
const showDesk = deskOf(act);
const showHistory = historyOf(act);
const showSurvey = surveyOf(act);
let shown = null;
let polling = new AbortController();

/** Resolves to whether the lobby took it. An error is dropped if what it is about `isCurrent` no longer. */
async function act(action, isCurrent = () => true) {
  const reply = await post(action);
  setText($("error"), isCurrent() ? reply.error : "");
  if (reply.error) $("error").scrollIntoView({ block: "nearest" });
  if (reply.seat) {
    if (action.agree) keep(seatKey, reply.seat);
    location.replace(`../${reply.seat}/`);
  }
  return !reply.error;
}

async function decide(decision) {
  const participant = new URLSearchParams(location.search).get(shown.id_parameter) ?? "";
  const once = kept(`once ${location.search}`) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  keep(`once ${location.search}`, once);
  $("decision").disabled = true;
  $("decision").disabled = await act({ [decision]: true, participant, once });
}

function statusOf(state, open) {
  if (state.stage === "declined") return "You have declined. Thank you for your time. You can close this page.";
  if (state.stage === "left") return WHY_GONE[state.gone] ?? "This seat is no longer to be had.";
  if (state.stage === "done") return "The session is over. Thank you.";
  if (state.interrupted) return "The session has been interrupted. If it goes on, this page will too.";
  if (state.ended) return "The session is over.";
  if (state.stage === "waiting") return `Waiting for ${state.missing} more to join. Keep this page open.`;
  if (state.stage !== "playing" || open || state.desk) return "";
  return `Waiting for ${state.waiting_for.join(" and ") || "the others"}. Keep this page open.`;
}

/** Move the reader to what is new, and keep the study's last message in sight. */
function enter(stage) {
  setText($("error"), "");
  if (stage === "playing") return;
  $(HEADING_OF_STAGE[stage] ?? "label").focus({ preventScroll: true });
  const isAtEnd = stage === "after" || (stage === "done" && shown?.stage !== "after");
  const lastMessage = isAtEnd ? $("postings").lastElementChild : null;
  (lastMessage ?? $(stage === "after" || stage === "done" ? HEADING_OF_STAGE[stage] : "top")).scrollIntoView();
}

function render(state) {
  setText($("label"), state.label || "Welcome");
  document.title = state.label || "Welcome";
  setText($("instructions"), ["declined", "left"].includes(state.stage) ? "" : state.instructions);
  setText($("consent"), state.consent);
  setText($("closing-text"), state.closing);
  setText($("code"), state.code);
  $("welcome").hidden = state.stage !== "consent" || state.ended;
  $("closing").hidden = state.stage !== "done";
  $("leave").hidden = state.ended || !["before", "waiting", "playing"].includes(state.stage);
  $("come-back").hidden = state.ended || !state.may_come_back;
  showDesk(state.desk, state.ended || state.stage !== "playing");
  showSurvey(state);
  setText($("status"), statusOf(state, showHistory(state)));
  if (state.stage !== shown?.stage) enter(state.stage);
  shown = state;
}

function isFinal(state) {
  const hasGone = state.stage === "left" && !state.may_come_back;
  return hasGone || ["done", "declined"].includes(state.stage) || (state.ended && !state.interrupted);
}

async function poll(tag) {
  polling = new AbortController();
  const timer = setTimeout(() => polling.abort(), LONGEST_POLL_MILLISECONDS); // a phone may lose a reply for good
  try {
    const response = await fetch(`state?have=${tag}`, { signal: polling.signal });
    return response.status === 404 ? { stage: "left", postings: [] } : await response.json();
  } finally {
    clearTimeout(timer);
  }
}

/** The shared link leads back to the seat that it gave out, unless that was given up before its group started. */
async function returnToSeat() {
  if (!kept(seatKey)) return;
  const seat = `../${kept(seatKey)}/`;
  const response = await fetch(`${seat}state`);
  if (response.ok && (await response.json()).label) location.replace(seat);
  else keep(`once ${location.search}`, null);
}

$("agree").onclick = () => decide("agree");
$("decline").onclick = () => confirm("Decline to take part?") && decide("decline");
$("leave").onclick = () => confirm("Leave for good? You will get no completion code.") && act({ leave: true });
$("come-back").onclick = () => act({ come_back: true });
document.onvisibilitychange = () => document.hidden || polling.abort();
history.scrollRestoration = "manual";

await returnToSeat().catch(() => {});
for (let tag = ""; !shown || !isFinal(shown); ) {
  try {
    render(await poll(tag));
    tag = shown.tag;
  } catch (error) {
    tag = "";
    if (error.name === "AbortError") continue;
    setText($("status"), "The session cannot be reached. Trying again.");
    await pause(1000);
  }
}
