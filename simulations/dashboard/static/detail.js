// The opened message: its chain of causes, and its whole body.

import { kindColour } from "./colours.js";
import { byId, figure, html } from "./elements.js";
import { ends } from "./feed.js";
import { bodies } from "./server.js";

const LONGEST_CHAIN = 200;
const LONGEST_BODY = 100_000;

export class Detail {
  #message = null;
  #viewer = null;
  #opener = null;

  constructor(scene) {
    this.scene = scene;
    this.pane = byId("detail");
    this.pane.querySelector("button").onclick = () => scene.choose(null);
    addEventListener("keydown", (event) => event.key === "Escape" && scene.choose(null));
  }

  draw() {
    const { chosen: message, viewer, trace } = this.scene;
    if (message === this.#message && viewer === this.#viewer) return;
    const isAnother = message !== this.#message;
    const content = this.pane.lastElementChild;
    [this.#message, this.#viewer] = [message, viewer];
    if (!message) return this.#close();
    if (isAnother && !this.pane.contains(document.activeElement)) this.#opener = document.activeElement.closest(".scrolls");
    this.pane.hidden = false;
    const chain = this.scene.chain(message);
    const shown = chain.slice(-LONGEST_CHAIN);
    const hiddenCause = trace.causeOf(chain[0]) && !this.scene.knows(chain[0].cause);
    const body = html("pre", {}, "…");
    content.replaceChildren(html(
      "div", {},
      html("h3", {}, "Chain of causes"),
      hiddenCause && html("p", { class: "quiet" }, `What led to this is hidden from ${viewer}.`),
      html("ol", { class: "chain", start: chain.length - shown.length + 1 }, shown.map((link) => this.#link(link))),
      html("h3", {}, "Body"),
      html("p", { class: "address quiet" }, `sociobus/${trace.run.id}/${message.topic.path}`),
      message.conversation && html("p", { class: "address quiet" }, `conversation ${message.conversation}`),
      body,
    ));
    content.scrollTop = 0;
    if (isAnother) content.focus({ preventScroll: true });
    content.querySelector("[aria-current]").scrollIntoView({ block: "nearest" });
    bodies([message]).then(
      ([whole]) => {
        const text = JSON.stringify(whole, null, 2);
        const cut = text.length - LONGEST_BODY;
        body.textContent = cut > 0 ? `${text.slice(0, LONGEST_BODY)}\n… ${figure(cut)} more characters are in trace.jsonl` : text;
      },
      (error) => (body.textContent = `The body could not be fetched: ${error.message}`),
    );
  }

  /** The keyboard goes back to the pane from which the message was opened. */
  #close() {
    if (this.pane.contains(document.activeElement)) this.#opener?.focus({ preventScroll: true });
    this.pane.hidden = true;
    this.pane.lastElementChild.replaceChildren();
  }

  #link(message) {
    return html("li", {}, html(
      "button", { class: "link", "aria-current": message === this.#message, onclick: () => this.scene.choose(message) },
      html("div", {}, html("b", { style: { color: kindColour(message) } }, message.kind), ` ${ends(message)}`),
      html("div", { class: "quiet" }, message.gist),
    ));
  }
}
