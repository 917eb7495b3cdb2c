// A seat's messages so far, its open question with the time left, and the reply to that.

import { $, clock, element, keep, kept, setText } from "./page.js";

const UNANSWERED = { ok: "(nothing)", deadline: "(time ran out)", left: "(you had left)", ended: "(not needed)" };
const DOUBLE_TAP_MILLISECONDS = 800;
const WARNING_SECONDS = 15;

/** Returns the function that shows a state's messages. `act` sends a reply to the lobby. */
export function historyOf(act) {
  const bubbles = new Map();
  let open = null;
  let dueAt = null;
  let sentAt = -Infinity;
  let isSending = false;

  /** Each is added once, so that a screen reader reads only what is new. */
  function bubble(key, text, after) {
    if (!bubbles.has(key)) {
      bubbles.set(key, element("li", { textContent: text }));
      if (after) after.after(bubbles.get(key));
      else $("postings").append(bubbles.get(key));
    }
    return bubbles.get(key);
  }

  function showTimeLeft() {
    const seconds = open && dueAt ? (dueAt - Date.now()) / 1000 : null;
    const isShort = seconds !== null && seconds <= WARNING_SECONDS;
    setText($("time"), seconds === null ? "" : `Time left: ${clock(seconds)}`);
    $("time").classList.toggle("short", isShort);
    setText($("hurry"), isShort ? "Only a few seconds are left." : "");
  }

  function takeUp(question) {
    const typed = kept("reply");
    $("text").value = typed?.id === question.id ? typed.text : "";
    $("text").inputMode = question.ask.whole_number?.[0] >= 0 ? "numeric" : "text";
    setText($("question"), question.text);
    $("text").focus({ preventScroll: true });
  }

  $("text").oninput = () => keep("reply", { id: open?.id, text: $("text").value });
  $("reply").onsubmit = async (event) => {
    event.preventDefault();
    // The second tap may come when the next question is open already.
    const isDoubleTap = !$("text").value && performance.now() - sentAt < DOUBLE_TAP_MILLISECONDS;
    if (!open || isSending || isDoubleTap) return;
    const { id } = open;
    isSending = true;
    sentAt = performance.now();
    await act({ id, text: $("text").value }, () => open?.id === id);
    isSending = false;
  };
  setInterval(showTimeLeft, 250);

  return (state) => {
    const before = open?.id;
    const count = bubbles.size;
    const isPlaying = state.stage === "playing" && !state.ended;
    open = (isPlaying && state.postings.find((posting) => posting.ask && !posting.response)) || null;
    dueAt = typeof state.seconds_left === "number" ? Date.now() + state.seconds_left * 1000 : null;
    $("history").hidden = !state.postings.length;
    $("reply").hidden = !open;
    for (const posting of state.postings) {
      const sent = bubble(posting.id, posting.text);
      sent.classList.toggle("open", posting === open);
      if (posting.response) {
        const text = posting.response.text ?? UNANSWERED[posting.response.status];
        bubble(`reply to ${posting.id}`, text, sent).className = "mine";
      }
    }
    if (open?.id !== before) setText($("error"), "");
    if (open && open.id !== before) takeUp(open);
    if (bubbles.size !== count && isPlaying && !state.desk) requestAnimationFrame(() => $("status").scrollIntoView(false));
    showTimeLeft();
    return open;
  };
}
