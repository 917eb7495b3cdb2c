// What a person has typed or chosen on a desk and not yet sent. The browser keeps it, so that it outlasts a reload.

import { keep, kept } from "./page.js";

const KEY = "desk";

/** A name for one move, by which the lobby knows it if it comes twice. */
export function newOnce() {
  return crypto.getRandomValues(new Uint32Array(2)).join("-"); // randomUUID needs HTTPS
}

/** What was kept for this task, or else a fresh record. */
export function unsentIn(task) {
  if (kept(KEY)?.task === task) return kept(KEY);
  return {
    task,
    words: "",
    wordsOnce: newOnce(),
    rating: null,
    base: { text: "", version: 0 }, // what the editor's text was changed from
    text: "",
    textOnce: newOnce(),
    saving: null, // a text that was sent, and the version at that time
    settled: [], // the versions whose warning has been dealt with
  };
}

export function keepUnsent(unsent) {
  keep(KEY, unsent);
}
