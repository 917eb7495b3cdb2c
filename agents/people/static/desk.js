// A desk: a chat beside a shared draft. What the person is typing, and where their focus is, survive every update.

import { draftOf } from "./desk-draft.js";
import { counted, labelled, onPress, setEnabled } from "./desk-parts.js";
import { keepUnsent, newOnce, unsentIn } from "./desk-unsent.js";
import { $, element, setText } from "./page.js";

const SPEAKERS = { me: "You", them: "The agent" };
const FINISH_PAUSE_MILLISECONDS = 1500;
const HURRY_SECONDS = 60;
const FEW_MOVES = 5;
const NEAR_THE_END_PIXELS = 40;

$("desk").innerHTML = await (await fetch("desk.html")).text();

/** Returns the function that shows a desk's state. `act` sends a move to the lobby. */
export function deskOf(act) {
  let desk = null;
  let isOver = false;
  let unsent = null;
  let endsAt = null; // on the clock of Date.now, which goes on while a phone sleeps
  let finishTimer = null;
  let lastSending = Promise.resolve();
  const sending = new Set();
  const showDraft = draftOf((text, version, once) => {
    pauseFinish();
    return move({ action: "edit", text, version }, `${once} at ${desk.revision}`);
  });

  /** Sends moves in their order, each with the rating if there is one. Resolves to whether it was accepted. */
  async function move(fields, name) {
    const task = unsent;
    const once = `${name} in task ${desk.number}`;
    if (sending.has(once)) return false;
    const action = { id: desk.id, move: { text: "", version: 0, ...fields, rating: task.rating }, once };
    setRating(null); // at once, so that a second move cannot carry it too
    sending.add(once);
    lastSending = lastSending.then(() => act(action));
    const isAccepted = await lastSending;
    sending.delete(once);
    if (!isAccepted && task === unsent) setRating(unsent.rating ?? action.move.rating);
    return isAccepted;
  }

  function setRating(rating) {
    unsent.rating = rating;
    for (const choice of $("rating").elements) choice.checked = Number(choice.value) === rating;
    keepUnsent(unsent);
  }

  function noteWords() {
    unsent.words = $("words").value;
    unsent.wordsOnce = newOnce();
    keepUnsent(unsent);
  }

  /** The words stay in the box until the lobby has them. */
  async function say() {
    const task = unsent;
    const text = task.words;
    if (!text.trim() || !(await move({ action: "say", text }, task.wordsOnce))) return;
    if (task !== unsent || !task.words.startsWith(text)) return;
    $("words").value = task.words.slice(text.length);
    noteWords();
  }

  function finish() {
    const hasUnsent = unsent.text !== unsent.base.text || (unsent.words.trim() && !sending.size);
    if (hasUnsent && !confirm("Finish without what you have typed and not sent or saved?")) return;
    move({ action: "finish" }, "finish");
  }

  /** So that a second tap cannot finish a task that has only just come, or hit a button that has moved. */
  function pauseFinish() {
    setEnabled($("finish"), false);
    clearTimeout(finishTimer);
    finishTimer = setTimeout(setEnabled, FINISH_PAUSE_MILLISECONDS, $("finish"), true);
  }

  function beginTask(followsAnother) {
    unsent = unsentIn(desk.id);
    $("title").textContent = `Task ${desk.number}: ${desk.title}`;
    $("advice").textContent = desk.advice;
    $("private").replaceChildren(...desk.private.map((fact) => element("li", {}, fact)));
    $("private").parentElement.hidden = !desk.private.length;
    $("lines").replaceChildren();
    $("words").value = unsent.words;
    setRating(unsent.rating);
    if (followsAnother) pauseFinish();
    const isFocusFree = document.activeElement === document.body || $("desk").contains(document.activeElement);
    if (isFocusFree) $("title").focus({ preventScroll: !followsAnother });
  }

  /** Only adds, so that a screen reader says each line once. It does not scroll away from someone who reads back. */
  function appendLines() {
    const log = $("lines");
    const lines = desk.lines.slice(log.children.length);
    const isAtTheEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END_PIXELS;
    log.append(...lines.map((line) => labelled(SPEAKERS[line.by], line.text, `text ${line.by}`)));
    if (lines.length && (isAtTheEnd || lines.some((line) => line.by === "me"))) log.scrollTop = log.scrollHeight;
  }

  function showTimeLeft() {
    const seconds = endsAt === null ? Infinity : Math.ceil((endsAt - Date.now()) / 1000);
    const left = seconds > 2 * HURRY_SECONDS ? counted(Math.round(seconds / 60), "minute") : counted(seconds, "second");
    const isHurried = seconds <= Math.min(HURRY_SECONDS, desk?.deadline / 2);
    const when = seconds > 0 ? `in ${left}` : "at any moment";
    setText($("desk-time"), endsAt === null ? "" : `If nobody acts, the task ends ${when}.`);
    setText($("desk-hurry"), isHurried ? "Time is nearly up. Write to the agent to keep the task open." : "");
  }

  function showWhatIsLeft() {
    const moves = counted(desk.moves_left, "more move");
    const hasFewMoves = !isOver && desk.moves_left <= FEW_MOVES;
    setText($("desk-moves"), hasFewMoves ? `It also ends after ${moves} of yours. Each message or save is one.` : "");
    endsAt = desk.deadline && !isOver ? Date.now() + (desk.deadline - (desk.idle_seconds ?? 0)) * 1000 : null;
    showTimeLeft();
  }

  $("words").oninput = noteWords;
  $("rating").onchange = (event) => setRating(Number(event.target.value));
  $("say").onsubmit = (event) => {
    event.preventDefault();
    say();
  };
  onPress($("finish"), finish);
  setInterval(showTimeLeft, 1000);

  return (next, ended) => {
    const focused = document.activeElement;
    $("desk").hidden = !next;
    document.body.classList.toggle("wide", Boolean(next));
    if (!next) return;
    const earlier = desk;
    desk = next;
    isOver = ended || desk.closed;
    if (desk.id !== earlier?.id) beginTask(Boolean(earlier));
    for (const id of ["say", "rating", "finish"]) $(id).hidden = isOver;
    setText($("doing"), desk.status);
    appendLines();
    showWhatIsLeft();
    showDraft(desk, unsent, isOver);
    if (desk.closed) keepUnsent(null);
    const hasLostFocus = desk.id === earlier?.id && $("desk").contains(focused) && !focused.offsetParent;
    if (hasLostFocus) $(isOver ? "doing" : "draft-label").focus({ preventScroll: true });
  };
}
