// Every message that the page has received, without bodies, and what it knows of the run.

const INVITED = ["guest", "observer"];

export class Trace {
  messages = [];
  run = { id: "", nodes: {}, edges: [], people: [], live: false };
  nodes = new Map();
  #topics = new Map();
  #inboxes = new Map();

  describe(run) {
    this.run = run;
    this.nodes = new Map();
    for (const [id, about] of Object.entries(run.nodes)) {
      this.nodes.set(id, { id, ...about, invited: INVITED.includes(about.role), neighbours: new Set() });
    }
    for (const [one, other] of run.edges) {
      if (one === other || !this.nodes.has(one) || !this.nodes.has(other)) continue;
      this.nodes.get(one).neighbours.add(other);
      this.nodes.get(other).neighbours.add(one);
    }
  }

  add([time, path, kind, conversation, id, causeId, gist, signal]) {
    const topic = this.#topic(path);
    const { from, to } = topic;
    const root = (conversation ?? "").split("/", 1)[0];
    const number = this.messages.length;
    const message = { number, time, topic, from, to, kind, conversation, root, id, causeId, gist, signal, cause: null };
    this.causeOf(message);
    this.messages.push(message);
    if (topic.channel !== "in") return;
    if (!this.#inboxes.has(to)) this.#inboxes.set(to, new Map());
    this.#inboxes.get(to).set(id, message);
  }

  /** Guests choose their own ids, so a cause is looked for only among what the sender received. */
  causeOf(message) {
    if (message.causeId !== null) message.cause ??= this.#inboxes.get(message.from)?.get(message.causeId);
    return message.cause;
  }

  seconds(message) {
    return message.time - this.messages[0].time;
  }

  #topic(path) {
    if (!this.#topics.has(path)) {
      const [channel, first, second] = path.split("/");
      const [from, to] = { in: [second, first], control: ["launcher", first] }[channel] ?? [first, null];
      this.#topics.set(path, { path, channel, from, to });
    }
    return this.#topics.get(path);
  }
}
