// The run up to one moment, as one node or an onlooker knows it. Every pane draws from this and nothing else.

const RATE_SECONDS = 3;

function file(index, key, message) {
  if (!index.has(key)) index.set(key, []);
  index.get(key).push(message);
}

export class Scene {
  /** How many of the trace's messages have happened. */
  cursor = 0;
  /** The moment, on the trace's clock. */
  time = 0;
  viewer = null;
  chosen = null;
  /** Grows with every change, so that a pane can tell when to redraw. */
  version = 0;

  constructor(trace) {
    this.trace = trace;
    this.#clear();
  }

  seek(cursor) {
    if (cursor === this.cursor) return;
    if (cursor < this.cursor) this.#clear();
    while (this.cursor < cursor) this.#take(this.trace.messages[this.cursor++]);
    this.version++;
  }

  viewAs(viewer) {
    this.viewer = viewer || null;
    this.rebuild();
    if (this.chosen && !this.knows(this.chosen)) this.chosen = null;
  }

  rebuild() {
    const { cursor } = this;
    this.#clear();
    this.seek(cursor);
  }

  choose(message) {
    this.chosen = message;
    this.version++;
  }

  /** An observer's login reads every topic. */
  get seesAll() {
    return !this.viewer || this.trace.nodes.get(this.viewer)?.role === "observer";
  }

  knows(message) {
    return message.from === this.viewer || message.to === this.viewer || this.seesAll;
  }

  shows(node) {
    if (node.id === this.viewer) return true;
    return (node.joined ?? -1) < this.cursor && (this.seesAll || node.neighbours.has(this.viewer));
  }

  stateOf(node) {
    if (node.gone !== null && node.gone < this.cursor) return "gone";
    const life = this.#lives.get(node.id);
    if (!life) return node.invited || !(this.seesAll || node.id === this.viewer) ? "ready" : "starting";
    if (life.stopped) return "stopped";
    if (life.lost) return "down";
    return life.alert ?? (life.started > life.done ? "working" : "ready");
  }

  restartsOf(node) {
    return Math.max((this.#lives.get(node.id)?.connections ?? 0) - 1, 0);
  }

  /** From the earliest cause that the viewer knows to the message itself. */
  chain(message) {
    const chain = new Set();
    for (let link = message; link && this.knows(link) && !chain.has(link); link = this.trace.causeOf(link)) {
      chain.add(link);
    }
    return [...chain].reverse();
  }

  /** Messages a second on each topic, just before the moment. */
  rates() {
    const rates = new Map();
    for (let at = this.seen.length - 1; at >= 0 && this.seen[at].time > this.time - RATE_SECONDS; at--) {
      rates.set(this.seen[at].topic, (rates.get(this.seen[at].topic) ?? 0) + 1 / RATE_SECONDS);
    }
    return rates;
  }

  #lives;

  #clear() {
    this.cursor = 0;
    this.seen = [];
    [this.byKind, this.byRoot, this.counts] = [new Map(), new Map(), new Map()];
    this.#lives = new Map();
    this.version++;
  }

  #take(message) {
    if (!this.knows(message)) return;
    const { topic, kind } = message;
    this.seen.push(message);
    this.counts.set(topic, (this.counts.get(topic) ?? 0) + 1);
    if (topic.channel === "in" || topic.channel === "log") {
      file(this.byKind, kind, message);
      file(this.byRoot, message.root, message);
    } else {
      this.#signal(message.to ?? message.from, message);
    }
  }

  /** Phases are counted, because the launcher may repeat a `start` after the node is done. */
  #signal(node, { kind, topic, signal }) {
    if (!this.#lives.has(node)) this.#lives.set(node, { started: 0, done: 0, connections: 0 });
    const life = this.#lives.get(node);
    if (topic.channel === "control") {
      if (kind === "start") life.started = Math.max(life.started, signal.number);
      life.stopped ||= kind === "stop";
      return;
    }
    if (kind === "ready") [life.connections, life.stopped] = [life.connections + 1, false];
    life.lost = kind === "lost";
    life.done = Math.max(life.done, signal.done ?? 0);
    life.alert = ["halted", "waiting"].find((state) => signal[state]);
  }
}
