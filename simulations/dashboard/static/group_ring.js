// Draws some groups or nodes in a ring, with the links between them. The tables beside it serve the keyboard.

import { INK, roleColour } from "./colours.js";
import { html, svg } from "./elements.js";

const HALF = 220;
const RADIUS = 160;
const LONGEST_LABEL = 8;
const MOST_LABELS = 90;

/** `dots` have an `id`, `role`, `size` and `href`, and one may be `central`. A link is two ids and a weight. */
export function ring(dots, links, caption) {
  const around = dots.filter(({ central }) => !central);
  const angles = new Map(around.map(({ id }, at) => [id, (2 * Math.PI * at) / around.length - Math.PI / 2]));
  const point = (id, radius = RADIUS) => (angles.has(id) ? [Math.cos(angles.get(id)) * radius, Math.sin(angles.get(id)) * radius] : [0, 0]);
  const heaviest = Math.max(1, ...links.map(([, , weight]) => weight));
  const largest = Math.max(...dots.map(({ size }) => size));
  const room = Math.min(14, (2.6 * RADIUS) / around.length);

  const line = ([one, other, weight]) => {
    const [from, to] = [point(one), point(other)];
    const bend = from.map((at, axis) => (at + to[axis]) / 3);
    const share = weight / heaviest;
    return svg("path", { d: `M${from}Q${bend} ${to}`, fill: "none", stroke: "#5d6778", "stroke-width": 0.5 + 2 * share, opacity: 0.15 + 0.4 * share });
  };
  const label = (id) => {
    const [x, y] = point(id, RADIUS + room + 4);
    const turn = (angles.get(id) * 180) / Math.PI + (x < 0 ? 180 : 0);
    const text = id.length > LONGEST_LABEL ? `…${id.slice(1 - LONGEST_LABEL)}` : id;
    return svg("text", { transform: `translate(${x} ${y}) rotate(${turn})`, dy: 4, fill: INK, "text-anchor": x < 0 ? "end" : "start" }, text);
  };
  const dot = ({ id, role, size, href, central }) => {
    const [cx, cy] = point(id);
    return svg(
      "g", { onclick: () => (location.hash = href) },
      svg("title", {}, id),
      svg("circle", { cx, cy, r: central ? 16 : Math.max(3, room * Math.sqrt(size / largest)), fill: roleColour(role) }),
      !central && around.length <= MOST_LABELS && label(id),
    );
  };
  return html(
    "figure", {},
    svg("svg", { viewBox: `${-HALF} ${-HALF} ${2 * HALF} ${2 * HALF}`, role: "img", "aria-label": "The network here" }, links.map(line), dots.map(dot)),
    html("figcaption", {}, caption),
  );
}
