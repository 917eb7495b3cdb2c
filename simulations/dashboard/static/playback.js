// Moves the scene through time: following a live run, paused, or replaying.

import { byId, figure, setText } from "./elements.js";

const LONGEST_SILENCE = 1;
const WATCHABLE_RATE = 30;

export class Playback {
  /** "following", "playing" or "paused". */
  mode = "following";
  /** The server's clock minus this one's. */
  skew = 0;
  #owed = 0;
  #speedChosen = false;

  /** `jumped` is called when the scene has moved by other means than the passing of time. */
  constructor(scene, jumped) {
    Object.assign(this, { scene, jumped, trace: scene.trace });
    byId("play").onclick = () => this.toggle();
    byId("latest").onclick = () => this.follow();
    byId("slider").oninput = (event) => this.#jump(Number(event.target.value), "paused");
    byId("speed").onchange = () => (this.#speedChosen = true);
    addEventListener("keydown", (event) => {
      if (event.key !== " " || !event.target.matches("body, #slider")) return;
      event.preventDefault();
      this.toggle();
    });
  }

  follow() {
    this.#jump(this.trace.messages.length, "following");
  }

  toggle() {
    if (this.#action === "Replay") this.#jump(this.#firstTalk(), "playing");
    else this.mode = this.#action === "Pause" ? "paused" : "playing";
    if (this.mode === "playing" && !this.#speedChosen) byId("speed").value = this.#watchableSpeed();
    this.draw();
  }

  advance(seconds) {
    const { scene, trace } = this;
    const { messages } = trace;
    if (this.mode === "following") {
      scene.seek(messages.length);
      scene.time = trace.run.live ? Date.now() / 1000 + this.skew : (messages.at(-1)?.time ?? 0);
    } else if (this.mode === "playing") {
      scene.seek(this.#next(seconds));
      if (scene.cursor === messages.length) this.mode = "following";
    }
  }

  draw() {
    const { scene, trace } = this;
    const [slider, last, total] = [byId("slider"), trace.messages[scene.cursor - 1], trace.messages.length];
    slider.max = total;
    slider.value = scene.cursor;
    const seconds = last ? trace.seconds(last) : 0;
    const count = scene.seesAll ? `${figure(scene.cursor)} of ${figure(total)}` : `${figure(scene.seen.length)} seen`;
    const position = `${seconds.toFixed(2)} s · ${count}`;
    setText(byId("position"), position);
    slider.ariaValueText = position;
    setText(byId("play"), this.#action);
    setText(byId("latest"), trace.run.live ? "Live" : "End");
    byId("latest").disabled = this.mode === "following";
  }

  get #action() {
    if (!this.trace.run.live && this.scene.cursor === this.trace.messages.length) return "Replay";
    return this.mode === "paused" ? "Play" : "Pause";
  }

  #jump(cursor, mode) {
    this.mode = mode;
    this.scene.seek(cursor);
    this.scene.time = this.trace.messages[Math.max(cursor - 1, 0)]?.time ?? 0;
    this.jumped();
    this.draw();
  }

  #next(seconds) {
    const { scene } = this;
    const { messages } = this.trace;
    const speed = byId("speed").value;
    let { cursor } = scene;
    // Time is spent only on what the viewer's feed shows, or a replay would stall on other nodes' traffic.
    const counts = (message) => ["in", "log"].includes(message.topic.channel) && scene.knows(message);
    if (speed === "recorded") {
      let next = cursor;
      while (next < messages.length - 1 && !counts(messages[next])) next++;
      scene.time = Math.max(scene.time + seconds, (messages[next]?.time ?? 0) - LONGEST_SILENCE);
      while (cursor < messages.length && messages[cursor].time <= scene.time) cursor++;
    } else {
      this.#owed += seconds * Number(speed);
      while (cursor < messages.length && this.#owed >= 1) this.#owed -= counts(messages[cursor++]);
      this.#owed %= 1;
      scene.time = messages[Math.max(cursor - 1, 0)]?.time ?? 0;
    }
    return cursor;
  }

  #firstTalk() {
    return Math.max(this.trace.messages.findIndex((message) => message.topic.channel === "in"), 0);
  }

  /** A run without --pace is over in a blink, so it is replayed by the message. */
  #watchableSpeed() {
    const talk = this.trace.messages.filter((message) => message.topic.channel === "in");
    if (talk.length < 2 || talk.length / (talk.at(-1).time - talk[0].time) < WATCHABLE_RATE) return "recorded";
    return talk.length < 1000 ? "10" : "100";
  }
}
