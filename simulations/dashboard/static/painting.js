// Paints the network and the messages on it. `places` maps each shown node's id to its x, y, node and group.

import { INK, QUIET, STATE_COLOURS, kindColour, roleColour } from "./colours.js";

const FONT = '-apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif';
const MOST_CAPTIONS = 5;
const CROWD = 80;
const NARROW = 600;

function line(pen, from, to) {
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
}

function stroke(pen, colour, width, trace) {
  pen.beginPath();
  trace();
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round" });
  pen.stroke();
}

function disc(pen, { x, y }, radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

const squares = (places, radius) =>
  [...places.values()].map(({ x, y }) => ({ x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius }));

/** Takes the space for a label unless something is already there. */
function claim(taken, x, y, width, height) {
  const free = taken.every((box) => x > box.x + box.width || box.x > x + width || y > box.y + box.height || box.y > y + height);
  if (free) taken.push({ x, y, width, height });
  return free;
}

function paintEdges(pen, { scene, places, radius, focus }) {
  const used = new Map();
  for (const [{ channel, from, to }, count] of scene.counts) {
    const key = from < to ? `${from} ${to}` : `${to} ${from}`;
    if (channel === "in") used.set(key, (used.get(key) ?? 0) + count);
  }
  const crowded = places.size > CROWD && scene.seesAll; // then idle edges would hide the busy ones
  for (const [id, place] of places) {
    for (const other of place.node.neighbours) {
      const [end, count] = [places.get(other), used.get(`${id} ${other}`) ?? 0];
      if (other < id || !end || !(scene.seesAll || scene.viewer === id || scene.viewer === other)) continue;
      const focused = focus === id || focus === other;
      const knowsAll = [place, end].some(({ group, node }) => group.apart && node.role !== "guest");
      if ((knowsAll || crowded) && !count && !focused) continue;
      const colour = place.node.role === end.node.role ? roleColour(end.node.role) : QUIET;
      pen.globalAlpha = focused ? 0.9 : (count && !knowsAll ? 0.5 : 0.3) * (crowded ? 0.3 : 1);
      const width = crowded ? 1 : 1 + Math.min(Math.log2(1 + count) / 3, radius / 6);
      stroke(pen, colour, width, () => line(pen, place, end));
    }
  }
  pen.globalAlpha = 1;
}

function paintRoute(pen, { places, radius, route }) {
  for (const [from, to, colour] of route.map(([one, other, colour]) => [places.get(one), places.get(other), colour])) {
    if (!from || !to || from.group === to.group) continue;
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    const back = (point, turn, length) => (
      { x: point.x - Math.cos(angle + turn) * length, y: point.y - Math.sin(angle + turn) * length }
    );
    const tip = back(to, 0, radius * 1.5 + 2);
    stroke(pen, colour ?? INK, Math.max(radius / 6, 2), () => {
      line(pen, from, tip);
      for (const turn of [-0.45, 0.45]) line(pen, tip, back(tip, turn, 5 + radius / 2.5));
    });
  }
}

function paintNode(pen, place, radius, state, marked) {
  const absent = ["starting", "down", "gone"].includes(state);
  if (marked) disc(pen, place, radius * 1.3 + 5, "#2563c944");
  disc(pen, place, radius + 1, "white");
  disc(pen, place, radius, absent ? "#dfe3ea" : roleColour(place.node.role));
  const ring = STATE_COLOURS.get(state);
  if (ring) stroke(pen, ring, Math.max(radius / 5, 1.6), () => pen.arc(place.x, place.y, radius * 1.1 + 1.5, 0, 2 * Math.PI));
  if (state !== "down" && state !== "gone") return;
  const corner = (dx, dy) => ({ x: place.x + (dx * radius) / 2, y: place.y + (dy * radius) / 2 });
  stroke(pen, ring, Math.max(radius / 5, 1.4), () => [1, -1].forEach((side) => line(pen, corner(-1, side), corner(1, -side))));
}

/** Where names would overlap, those on the route win, and then the best connected. */
function paintNames(pen, { places, radius }, groups, involved) {
  const matters = (members) => members.some(({ node }) => involved.has(node.id));
  const rank = (members) => matters(members) * 1e6 + members[0].node.neighbours.size;
  const size = Math.min(Math.max(radius, 10.5), 15);
  const taken = squares(places, radius);
  const frameWidth = pen.canvas.clientWidth;
  Object.assign(pen, { textAlign: "center", textBaseline: "top", lineJoin: "round", lineWidth: 3, strokeStyle: "white" });
  for (const members of groups.toSorted((a, b) => rank(b) - rank(a))) {
    const { id } = members[0].node;
    const name = id.length > 16 ? `${id.slice(0, 15)}…` : id;
    const strong = matters(members) || places.size <= CROWD || members[0].group.links.size > 15;
    pen.font = `${strong ? 600 : 400} ${size}px ${FONT}`;
    const { width } = pen.measureText(name);
    const middle = (members[0].x + members.at(-1).x) / 2;
    const inSight = middle > 0 && middle < frameWidth;
    const x = inSight ? Math.min(Math.max(middle, width / 2 + 2), frameWidth - width / 2 - 2) : middle;
    const gap = radius * 1.35 + 3;
    const y = [members[0].y + gap, members[0].y - gap - size].find((top) => claim(taken, x - width / 2, top, width, size));
    if (y === undefined && (frameWidth < NARROW ? !matters(members) : !strong)) continue;
    pen.fillStyle = strong ? INK : QUIET;
    pen.strokeText(name, x, y ?? members[0].y + gap);
    pen.fillText(name, x, y ?? members[0].y + gap);
  }
}

export function paintNetwork(pen, picture) {
  const { scene, places, radius, route, focus } = picture;
  const involved = new Set([focus, scene.viewer, ...route.flatMap(([one, other]) => [one, other])]);
  const groups = [...Map.groupBy(places.values(), (place) => place.group).values()];
  paintEdges(pen, picture);
  for (const [one, other] of groups) if (other) stroke(pen, "#e3e8f0", radius * 2.7 + 1, () => line(pen, one, other));
  paintRoute(pen, picture);
  for (const [id, place] of places) {
    const state = scene.stateOf(place.node);
    const isBystander = places.size > CROWD && route.length > 0 && !involved.has(id) && !STATE_COLOURS.has(state);
    pen.globalAlpha = isBystander ? 0.45 : 1;
    paintNode(pen, place, radius, state, id === scene.viewer || id === focus);
  }
  pen.globalAlpha = 1;
  paintNames(pen, picture, groups, involved);
}

function paintCaption(pen, taken, at, message) {
  const said = `${message.kind}  ${message.gist}`;
  const text = said.length > 46 ? `${said.slice(0, 45)}…` : said.trim();
  const width = pen.measureText(text).width + 14;
  const spots = [[-width / 2, -36], [-width / 2, 14], [14, -11], [-width - 14, -11], [-width, -36], [0, -36]];
  const spot = spots
    .map(([dx, dy]) => [Math.min(Math.max(at.x + dx, 4), pen.canvas.clientWidth - width - 4), Math.max(at.y + dy, 2)])
    .find(([left, top]) => claim(taken, left, top, width, 22));
  if (!spot) return;
  const [x, y] = spot;
  pen.beginPath();
  pen.roundRect(x, y, width, 22, 6);
  pen.fillStyle = kindColour(message);
  pen.fill();
  pen.fillStyle = "white";
  pen.fillText(text, x + 7, y + 11.5);
}

/** A message on an edge is a moving diamond. A note in a log is a ripple around its writer. */
export function paintTraffic(pen, { places, radius }, flights) {
  const size = Math.max(radius * 0.5, 5.5);
  const moving = [];
  for (const { message, progress } of flights) {
    const [from, to, colour] = [places.get(message.from), places.get(message.to), kindColour(message)];
    if (!from) continue;
    if (!to) {
      pen.globalAlpha = (1 - progress) * 0.6;
      stroke(pen, colour, 1.5, () => pen.arc(from.x, from.y, radius * (1.1 + progress), 0, 2 * Math.PI));
      continue;
    }
    // Partners touch, so their messages hop over them to be seen.
    const hop = from.group === to.group ? radius * 2 : 0;
    const point = (share) => ({
      x: from.x + (to.x - from.x) * share,
      y: from.y + (to.y - from.y) * share - hop * Math.sin(Math.PI * share),
    });
    const at = point(progress);
    pen.globalAlpha = 0.45;
    stroke(pen, colour, size * 0.6, () => line(pen, point(Math.max(progress - 0.15, 0)), at));
    pen.globalAlpha = 1;
    stroke(pen, "white", 2.5, () => {
      for (const [dx, dy] of [[-1, 0], [0, -1], [1, 0], [0, 1]]) pen.lineTo(at.x + dx * size, at.y + dy * size);
      pen.closePath();
    });
    pen.fillStyle = colour;
    pen.fill();
    moving.push([at, message]);
  }
  Object.assign(pen, { globalAlpha: 1, font: `13px ${FONT}`, textAlign: "left", textBaseline: "middle" });
  if (moving.length > MOST_CAPTIONS || places.size > CROWD) return;
  const taken = squares(places, radius);
  for (const [at, message] of moving) paintCaption(pen, taken, at, message);
}
