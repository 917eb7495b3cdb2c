// The list of messages, filtered by topic, by kind and by search. Only the rows in sight exist as elements.

import { kindColour } from "./colours.js";
import { byId, figure, html, setAttributes, setOptions, setText } from "./elements.js";
import { search } from "./server.js";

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
  /** The kinds among the messages in the topic, whatever the other filters say. */
  #kinds = new Set();
  /** The message that the keyboard is on. */
  #active = null;
  #rowHeight;
  #source;
  #sifted = 0;
  #rows = new Map();
  #pinned = true;
  #scrolledTo = 0;

  constructor(scene) {
    this.scene = scene;
    this.pane = byId("feed");
    byId("signals").onchange = () => this.#refilter();
    byId("kind").onchange = () => this.#refilter();
    byId("search").oninput = (event) => {
      this.#search = new Search(event.target.value);
      this.#refilter();
    };
    this.pane.onscroll = () => this.#place();
    this.pane.onkeydown = (event) => this.#press(event);
    const measure = () => (this.#rowHeight = parseFloat(getComputedStyle(this.pane).getPropertyValue("--row")));
    addEventListener("resize", measure);
    measure();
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
    if (seen !== this.#source) [this.#source, this.#listed, this.#sifted, this.#kinds] = [seen, [], 0, new Set()];
    const kind = byId("kind").value;
    const signals = byId("signals").checked;
    const inTopic = ({ path, channel }) => (
      this.#topic ? `${path}/`.startsWith(`${this.#topic}/`) : signals || channel === "in" || channel === "log"
    );
    for (; this.#sifted < seen.length; this.#sifted++) {
      const message = seen[this.#sifted];
      if (!inTopic(message.topic)) continue;
      this.#kinds.add(message.kind);
      if ((!kind || message.kind === kind) && wanted.matches(message)) this.#listed.push(message);
    }
    const kinds = [...new Set(this.#kinds).add(kind)].filter(Boolean).sort();
    setOptions(byId("kind"), [["", "all kinds"], ...kinds.map((name) => [name, name])]);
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

  #press(event) {
    const listed = this.#listed;
    const at = listed.indexOf(this.#active);
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      if (at >= 0) this.scene.choose(this.#active);
      return;
    }
    const page = Math.max(Math.floor(this.pane.clientHeight / this.#rowHeight) - 1, 1);
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
    if (!step || !listed.length) return;
    event.preventDefault();
    const from = at >= 0 ? at : listed.length; // the list opens at its end
    this.#reveal(Math.min(Math.max(from + step, 0), listed.length - 1));
  }

  /** Puts the keyboard on a row, and scrolls no further than it takes to show it. */
  #reveal(at) {
    const { pane } = this;
    const row = this.#rowHeight;
    const scale = this.#scale();
    const top = Math.min(Math.max(pane.scrollTop * scale, (at + 1) * row - pane.clientHeight), at * row);
    this.#active = this.#listed[at];
    this.#pinned = false;
    pane.scrollTop = top / scale;
    this.#place();
  }

  /** How many pixels of rows one pixel of scrolling passes. It is over 1 only in a list that is too tall. */
  #scale() {
    const whole = this.#listed.length * this.#rowHeight;
    const { clientHeight } = this.pane;
    return whole > TALLEST ? (whole - clientHeight) / (TALLEST - clientHeight) : 1;
  }

  /** The list sticks to its newest row unless the user has scrolled away from it. */
  #place() {
    const { pane } = this;
    const sheet = pane.firstElementChild;
    const rowHeight = this.#rowHeight;
    if (pane.scrollTop !== this.#scrolledTo) this.#pinned = pane.scrollTop + pane.clientHeight > pane.scrollHeight - rowHeight / 2;
    const listed = this.#listed;
    const height = Math.min(listed.length * rowHeight, TALLEST);
    sheet.style.height = `${height}px`;
    if (this.#pinned) pane.scrollTop = height;
    const top = (this.#scrolledTo = pane.scrollTop);
    const skipped = top * (this.#scale() - 1);
    const first = Math.max(Math.floor((top + skipped) / rowHeight) - 2, 0);
    const shown = listed.slice(first, first + Math.ceil(pane.clientHeight / rowHeight) + 5);
    const rows = new Map(shown.map((message) => [message, this.#rows.get(message) ?? this.#row(message)]));
    for (const [message, row] of this.#rows) if (!rows.has(message)) row.remove();
    [...rows].forEach(([message, row], at) => {
      const isChosen = message === this.scene.chosen;
      row.style.top = `${(first + at) * rowHeight - skipped}px`;
      row.classList.toggle("chosen", isChosen);
      row.classList.toggle("active", message === this.#active);
      setAttributes(row, { "aria-selected": isChosen, "aria-posinset": first + at + 1, "aria-setsize": listed.length });
      if (sheet.children[at] !== row) sheet.insertBefore(row, sheet.children[at] ?? null);
    });
    setAttributes(pane, { "aria-activedescendant": rows.get(this.#active)?.id ?? "" });
    this.#rows = rows;
  }

  #row(message) {
    const open = () => {
      this.#active = message;
      this.scene.choose(message);
    };
    return html(
      "div", { id: `message-${message.number}`, class: "message", role: "option", onclick: open },
      html("time", {}, this.scene.trace.seconds(message).toFixed(2)),
      html("span", { class: "ends" }, ends(message)),
      html("b", { style: { color: kindColour(message) } }, message.kind),
      html("span", { class: message.to ? "gist" : "gist quiet" }, message.gist),
    );
  }
}
