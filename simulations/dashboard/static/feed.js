// The list of messages, filtered by topic and by search. Only the rows in sight exist as elements.

import { kindColour } from "./colours.js";
import { byId, figure, html, setText } from "./elements.js";
import { search } from "./server.js";

const ROW = 24;
const TALLEST = 8e6; // browsers cap an element's height
const TYPING_PAUSE = 200;

export const ends = (message) => `${message.from} → ${message.to ?? message.topic.channel}`;

/** Looks through bodies on the server, a stretch at a time, and keeps up as the trace grows. */
class Search {
  found = new Set();
  searched = 0;
  #due = performance.now() + TYPING_PAUSE;

  constructor(text) {
    this.text = text.trim().toLowerCase();
  }

  async extend(total) {
    if (!this.text || this.searched >= total || performance.now() < this.#due) return;
    this.#due = Infinity;
    try {
      const { found, next } = await search(this.text, this.searched);
      for (const number of found) this.found.add(number);
      [this.searched, this.#due] = [next, 0];
    } catch {
      this.#due = performance.now() + 2000; // the page already says that the server is away
    }
  }

  matches(message) {
    const { number, topic, kind, conversation, gist } = message;
    return !this.text || this.found.has(number)
      || `${topic.path} ${kind} ${conversation ?? ""} ${gist}`.toLowerCase().includes(this.text);
  }
}

export class Feed {
  #search = new Search("");
  #topic = "";
  #listed = [];
  #source;
  #sifted = 0;
  #rows = new Map();
  #pinned = true;
  #scrolledTo = 0;

  constructor(scene) {
    this.scene = scene;
    this.pane = byId("feed");
    byId("signals").onchange = () => this.#refilter();
    byId("search").oninput = (event) => {
      this.#search = new Search(event.target.value);
      this.#refilter();
    };
    this.pane.onscroll = () => this.#place();
  }

  showTopic(path) {
    this.#topic = path;
    byId("topic").hidden = !path;
    byId("topic").textContent = `${path}/# ✕`;
    this.#refilter();
  }

  draw() {
    const { seen, trace } = this.scene;
    const wanted = this.#search;
    const [before, size] = [wanted.searched, wanted.found.size];
    wanted.extend(trace.messages.length).then(() => {
      if (wanted !== this.#search || wanted.searched === before) return;
      if (wanted.found.size > size) this.#forget(before);
      this.draw();
    });
    if (seen !== this.#source) [this.#source, this.#listed, this.#sifted] = [seen, [], 0];
    const signals = byId("signals").checked;
    const inTopic = ({ path, channel }) => (
      this.#topic ? `${path}/`.startsWith(`${this.#topic}/`) : signals || channel === "in" || channel === "log"
    );
    for (; this.#sifted < seen.length; this.#sifted++) {
      const message = seen[this.#sifted];
      if (inTopic(message.topic) && wanted.matches(message)) this.#listed.push(message);
    }
    const searching = wanted.text && wanted.searched < trace.messages.length;
    setText(byId("matches"), figure(this.#listed.length) + (searching ? " so far" : ""));
    this.#place();
  }

  /** So that the messages from this number on are sifted again. */
  #forget(number) {
    while (this.#listed.at(-1)?.number >= number) this.#listed.pop();
    while (this.#source?.[this.#sifted - 1]?.number >= number) this.#sifted--;
  }

  #refilter() {
    [this.#source, this.#pinned] = [null, true];
    this.draw();
  }

  /** The list sticks to its newest row unless the user has scrolled away from it. */
  #place() {
    const { pane } = this;
    const sheet = pane.firstElementChild;
    if (pane.scrollTop !== this.#scrolledTo) this.#pinned = pane.scrollTop + pane.clientHeight > pane.scrollHeight - ROW / 2;
    const listed = this.#listed;
    const height = Math.min(listed.length * ROW, TALLEST);
    sheet.style.height = `${height}px`;
    if (this.#pinned) pane.scrollTop = height;
    const top = (this.#scrolledTo = pane.scrollTop);
    const skipped = ((listed.length * ROW - height) * top) / Math.max(height - pane.clientHeight, 1);
    const first = Math.max(Math.floor((top + skipped) / ROW) - 2, 0);
    const shown = listed.slice(first, first + Math.ceil(pane.clientHeight / ROW) + 5);
    const rows = new Map(shown.map((message) => [message, this.#rows.get(message) ?? this.#row(message)]));
    for (const [message, row] of this.#rows) if (!rows.has(message)) row.remove();
    [...rows].forEach(([message, row], at) => {
      row.style.top = `${(first + at) * ROW - skipped}px`;
      row.classList.toggle("chosen", message === this.scene.chosen);
      if (sheet.children[at] !== row) sheet.insertBefore(row, sheet.children[at] ?? null);
    });
    this.#rows = rows;
  }

  #row(message) {
    return html(
      "button", { class: "message", onclick: () => this.scene.choose(message) },
      html("time", {}, this.scene.trace.seconds(message).toFixed(2)),
      html("span", { class: "ends" }, ends(message)),
      html("b", { style: { color: kindColour(message) } }, message.kind),
      html("span", { class: message.to ? "gist" : "gist quiet" }, message.gist),
    );
  }
}
