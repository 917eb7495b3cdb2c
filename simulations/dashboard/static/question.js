// The form for asking as a person, and the reply.

import { byId, setOptions, setText } from "./elements.js";
import { ask, bodies } from "./server.js";

export class Question {
  #pending = null;

  /** `sent` is called once a question is on its way. */
  constructor(trace, sent) {
    Object.assign(this, { trace, sent, form: byId("question") });
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.#ask(byId("person").value, byId("wording").value);
    };
    byId("reply").lastElementChild.onclick = () => (byId("reply").hidden = true);
  }

  offer(people) {
    this.form.hidden = !people.length;
    setOptions(byId("person"), people.map((person) => [person, person]));
  }

  async draw() {
    const pending = this.#pending;
    if (!pending) return;
    const { messages, run } = this.trace;
    const fresh = messages.slice(pending.since);
    pending.since = messages.length;
    const reply = fresh.find(({ to, conversation }) => to === pending.node && conversation === pending.conversation);
    if (!reply && run.live) return;
    this.#pending = null;
    const [body] = await bodies([reply]).catch(() => [{ text: reply.gist }]);
    const outcome = body ? (body.text ?? body.error ?? "Nobody had an answer.") : "The run ended before a reply came.";
    this.#say(`${pending.asked} — ${outcome}`);
  }

  async #ask(person, text) {
    const [button, since] = [this.form.querySelector("button"), this.trace.messages.length];
    const asked = `${person} asks “${text}”`;
    [button.disabled, this.#pending] = [true, null];
    this.#say(`${asked} …`);
    try {
      this.#pending = { ...(await ask(person, text)), since, asked };
      byId("wording").value = "";
      this.sent();
    } catch (error) {
      this.#say(error.message);
    }
    button.disabled = false;
  }

  #say(text) {
    byId("reply").hidden = false;
    setText(byId("reply").firstElementChild, text);
  }
}
