// The form for asking as a person, and the reply. Both belong to that person, so no other viewer is shown them.

import { byId, setOptions, setText } from "./elements.js";
import { ask, bodies } from "./server.js";

export class Question {
  #people = [];
  /** The latest question: its `person` and `text`, `since` which message it stands, and in time its `outcome`. */
  #asked = null;

  /** `sent` is called once a question is on its way. */
  constructor(scene, sent) {
    Object.assign(this, { scene, sent, form: byId("question") });
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.#ask(byId("person").value, byId("wording").value);
    };
    byId("reply").lastElementChild.onclick = () => {
      this.#asked = null;
      this.draw();
      byId("wording").focus();
    };
  }

  offer(people) {
    this.#people = people;
    this.draw();
  }

  draw() {
    const people = this.#people.filter((person) => this.#mayShow(person));
    this.form.hidden = !people.length;
    setOptions(byId("person"), people.map((person) => [person, person]));
    this.#lookForReply();
    const banner = this.#banner();
    byId("reply").hidden = !banner;
    setText(byId("reply").firstElementChild, banner);
  }

  #mayShow(person) {
    return this.scene.seesAll || this.scene.viewer === person;
  }

  /** As of the scene's moment, so a replay does not give the answer away. */
  #banner() {
    const asked = this.#asked;
    if (!asked || !this.#mayShow(asked.person)) return "";
    if (asked.error) return asked.error;
    const { cursor } = this.scene;
    if (asked.address && cursor < asked.since) return "";
    const isAnswered = asked.outcome && cursor > (asked.reply?.number ?? -1);
    return `${asked.person} asks “${asked.text}” ${isAnswered ? `— ${asked.outcome}` : "…"}`;
  }

  async #lookForReply() {
    const asked = this.#asked;
    if (!asked?.address || asked.isOver) return;
    const { messages, run } = this.scene.trace;
    const { node, conversation } = asked.address;
    asked.reply = messages.slice(asked.searched).find((message) => message.to === node && message.conversation === conversation);
    asked.searched = messages.length;
    if (!asked.reply && run.live) return;
    asked.isOver = true;
    const [body] = await bodies([asked.reply]).catch(() => [{ text: asked.reply.gist }]);
    asked.outcome = body ? (body.text || body.error || "Nobody had an answer.") : "The run ended before a reply came.";
  }

  async #ask(person, text) {
    const button = this.form.querySelector("button");
    const since = this.scene.trace.messages.length;
    const asked = { person, text, since, searched: since };
    this.#asked = asked;
    button.disabled = true;
    try {
      asked.address = await ask(person, text);
      byId("wording").value = "";
      this.sent();
    } catch (error) {
      asked.error = error.message;
    }
    button.disabled = false;
  }
}
