// The social graph: which messages are in flight on it, and zooming, panning and pointing.

import { STATE_COLOURS, kindColour, roleColour } from "./colours.js";
import { byId, figure, html } from "./elements.js";
import { Layout } from "./layout.js";
import { paintNetwork, paintTraffic } from "./painting.js";

const FLIGHT_SECONDS = 0.7;
const MOST_FLIGHTS = 200;
const FLIGHTS_IN_A_STILL = 5;
const MOST_ZOOM = 12;
const ZOOM_STEP = 1.5;
const PANS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };
const ZOOMS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 };

const travels = (message) => message.topic.channel === "in" || message.topic.channel === "log";

export class Graph {
  /** What a study's panel wants marked: [from, to, colour] for each step. */
  route = [];
  #flights = [];
  #launched = 0;
  #camera = { x: 0, y: 0, zoom: 1 };
  #focus = null;
  #layout = new Layout(new Map());
  #shape;
  #picture;
  #painted;
  #trafficIsStale = true;

  /** `picked` is called with the id of a node that the user clicks. */
  constructor(scene, picked) {
    this.scene = scene;
    this.frame = byId("stage");
    this.pens = ["network", "traffic"].map((id) => byId(id).getContext("2d"));
    new ResizeObserver(() => this.#fit()).observe(this.frame);
    this.#listen(picked);
  }

  rearrange() {
    const { nodes, run } = this.scene.trace;
    const shape = `${nodes.size} ${run.edges.length}`;
    if (shape === this.#shape) return;
    for (const node of nodes.values()) roleColour(node.role);
    [this.#shape, this.#layout] = [shape, new Layout(nodes)];
    this.#fit();
  }

  /** After a jump in time, the latest messages are shown part of the way along. */
  still() {
    const { seen, time } = this.scene;
    const latest = seen.slice(-FLIGHTS_IN_A_STILL).filter((m) => travels(m) && m.time > time - FLIGHT_SECONDS);
    this.#flights = latest.map((message, place) => ({ message, progress: 0.45 + 0.07 * (latest.length - 1 - place) }));
    this.#launched = seen.length;
    this.#trafficIsStale = true;
  }

  /** Takes away the tip, which tells of a node as the last viewer knew it. */
  unpoint() {
    this.#focus = null;
    byId("tip").hidden = true;
  }

  fly(seconds) {
    const { seen } = this.scene;
    const fresh = seen.slice(Math.max(this.#launched, seen.length - MOST_FLIGHTS)).filter(travels);
    this.#launched = seen.length;
    this.#trafficIsStale ||= fresh.length > 0 || (seconds > 0 && this.#flights.length > 0);
    for (const flight of this.#flights) flight.progress += seconds / FLIGHT_SECONDS;
    this.#flights = this.#flights.filter((flight) => flight.progress < 1);
    // In a flood it is new messages that are left out, or none would get as far as its receiver.
    const room = Math.min(MOST_FLIGHTS - this.#flights.length, MOST_FLIGHTS / 5);
    const stride = Math.max(fresh.length / room, 1);
    for (let at = 0; room > 0 && at < fresh.length; at += stride) {
      this.#flights.push({ message: fresh[Math.floor(at)], progress: 0 });
    }
    if (!this.#trafficIsStale || !this.#picture) return;
    this.#trafficIsStale = false;
    paintTraffic(this.#blank(this.pens[1]), this.#picture, this.#flights);
    byId("graph").dataset.flights = this.#flights.length;
  }

  draw() {
    const { scene } = this;
    const key = JSON.stringify([scene.version, this.#camera, this.#focus, this.route]);
    if (key === this.#painted) return;
    this.#painted = key;
    const { x, y, zoom } = this.#camera;
    this.frame.classList.toggle("zoomed", zoom > 1);
    const radius = Math.min(this.#layout.radius * Math.sqrt(zoom), 22);
    const places = new Map();
    for (const group of this.#layout.groups) {
      group.members.forEach(({ id }, seat) => {
        const [node, aside] = [scene.trace.nodes.get(id), (seat - (group.members.length - 1) / 2) * radius * 2.5];
        if (scene.shows(node)) places.set(id, { node, group, x: group.x * zoom + x + aside, y: group.y * zoom + y });
      });
    }
    const route = [...this.route, ...scene.chain(scene.chosen).map((link) => [link.from, link.to])];
    this.#picture = { scene, places, radius, route, focus: this.#focus };
    paintNetwork(this.#blank(this.pens[0]), this.#picture);
    this.#trafficIsStale = true;
    this.#explain([...places.values()].map((place) => place.node));
  }

  #explain(nodes) {
    const entry = (type, label, style) => html("span", { class: type }, html("i", { style }), label);
    const roles = [...Map.groupBy(nodes, (node) => node.role)];
    const states = [...Map.groupBy(nodes, (node) => this.scene.stateOf(node))];
    const kinds = [...this.scene.byKind.values()].map(([first]) => first).filter((message) => message.to);
    byId("legend").replaceChildren(
      ...roles.map(([role, all]) => entry("role", `${role} ${all.length}`, { background: roleColour(role) })),
      ...states.filter(([state]) => STATE_COLOURS.has(state))
        .map(([state, all]) => entry("state", `${state} ${all.length}`, { borderColor: STATE_COLOURS.get(state) })),
      html("span", { class: "grows" }),
      ...kinds.slice(0, 10).map((message) => entry("kind", message.kind.slice(0, 20), { background: kindColour(message) })),
    );
    byId("network").ariaLabel = `${nodes.length} nodes: ${states.map(([state, all]) => `${all.length} ${state}`).join(", ")}`;
  }

  #blank(pen) {
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, pen.canvas.width / devicePixelRatio, pen.canvas.height / devicePixelRatio);
    return pen;
  }

  #fit() {
    const { clientWidth, clientHeight } = this.frame;
    for (const { canvas } of this.pens) {
      [canvas.width, canvas.height] = [clientWidth * devicePixelRatio, clientHeight * devicePixelRatio];
    }
    this.#layout.fit(clientWidth, clientHeight);
    this.#painted = null;
    this.draw();
  }

  #point({ offsetX, offsetY }) {
    const { places, radius } = this.#picture;
    const far = (place) => Math.hypot(place.x - offsetX, place.y - offsetY);
    const [place] = [...places.values()].filter((near) => far(near) < radius + 5).sort((a, b) => far(a) - far(b));
    const tip = byId("tip");
    this.#focus = place?.node.id ?? null;
    this.frame.style.cursor = place ? "pointer" : "grab";
    tip.hidden = !place;
    if (!place) return;
    const { node } = place;
    const total = (end) => [...this.scene.counts].reduce(
      (sum, [topic, count]) => sum + (topic.channel === "in" && topic[end] === node.id ? count : 0), 0,
    );
    const restarts = this.scene.restartsOf(node);
    tip.textContent = [
      `${node.id} · ${node.role} · ${this.scene.stateOf(node)}${restarts ? ` · came back ${restarts}×` : ""}`,
      `sent ${figure(total("from"))}, received ${figure(total("to"))}`,
      "Click to view as this node",
    ].join("\n");
    tip.style.left = `${Math.min(offsetX + 14, this.frame.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${Math.min(offsetY + 14, this.frame.clientHeight - tip.offsetHeight)}px`;
  }

  #listen(picked) {
    const on = (type, handle) => this.frame.addEventListener(type, (event) => {
      handle(event, this.#camera);
      this.draw();
    }, { passive: false });
    let dragged = 0;
    on("pointerdown", (event) => {
      dragged = 0;
      this.#point(event);
    });
    on("pointermove", (event, camera) => {
      if (!event.buttons) return this.#point(event);
      dragged += Math.hypot(event.movementX, event.movementY);
      camera.x += event.movementX;
      camera.y += event.movementY;
    });
    on("pointerleave", () => this.unpoint());
    on("pointerup", () => dragged < 5 && this.#focus && picked(this.#focus));
    on("dblclick", (_, camera) => Object.assign(camera, { x: 0, y: 0, zoom: 1 }));
    on("wheel", (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(-event.deltaY / 500), event.offsetX, event.offsetY);
    });
    on("keydown", (event, camera) => {
      if (event.ctrlKey || event.metaKey) return;
      if (event.key in ZOOMS) this.#zoom(ZOOMS[event.key]);
      if (!(event.key in PANS) || camera.zoom === 1) return;
      event.preventDefault();
      camera.x += PANS[event.key][0];
      camera.y += PANS[event.key][1];
    });
    byId("zoom-in").onclick = () => this.#zoom(ZOOM_STEP);
    byId("zoom-out").onclick = () => this.#zoom(1 / ZOOM_STEP);
  }

  /** The point at `x` and `y` stays where it is. */
  #zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const camera = this.#camera;
    const wanted = Math.min(camera.zoom * factor, MOST_ZOOM);
    const zoom = wanted < 1.001 ? 1 : wanted;
    const about = (point, offset) => (zoom === 1 ? 0 : point - ((point - offset) * zoom) / camera.zoom);
    Object.assign(camera, { x: about(x, camera.x), y: about(y, camera.y), zoom });
  }
}
