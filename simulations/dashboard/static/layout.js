// Where each node goes. The same graph and frame always give the same picture.

const APART = ["model", "observer", "guest"];
const MOST_STEPS = 1.5e6;

/** A human and an assistant who have only each other are one group, drawn side by side. */
function groupsOf(nodes) {
  const only = (node, role) => {
    const found = [...node.neighbours].map((id) => nodes.get(id)).filter((other) => other.role === role);
    return found.length === 1 ? found[0] : null;
  };
  const groups = new Map();
  for (const node of nodes.values()) {
    const assistant = node.role === "human" && only(node, "assistant");
    const members = assistant && only(assistant, "human") ? [node, assistant] : [node];
    if (groups.has(node.id) && members.length === 1) continue;
    const group = { members, apart: APART.includes(node.role), links: new Set(), x: 0, y: 0 };
    for (const member of members) groups.set(member.id, group);
  }
  for (const [id, group] of groups) {
    for (const other of nodes.get(id).neighbours) {
      const linked = groups.get(other);
      if (linked !== group && !linked.apart && !group.apart) group.links.add(linked);
    }
  }
  return [...new Set(groups.values())];
}

function componentsOf(groups) {
  const left = new Set(groups);
  const components = [];
  for (const first of left) {
    const component = new Set([first]);
    for (const group of component) {
      left.delete(group);
      for (const linked of group.links) component.add(linked);
    }
    components.push([...component]);
  }
  return components;
}

/** Shortest paths, with an edge between two hubs counted as longer so that hubs do not pile up in the middle. */
function distances(groups) {
  const places = new Map(groups.map((group, place) => [group, place]));
  const length = (one, other) => 1 + Math.log2(Math.min(one.links.size, other.links.size)) ** 2 / 12;
  const edges = groups.map((group) => [...group.links].map((other) => [places.get(other), length(group, other)]));
  return groups.map((_, source) => {
    const far = new Float64Array(groups.length).fill(Infinity);
    far[source] = 0;
    const queue = [source];
    for (const at of queue) {
      for (const [next, step] of edges[at]) {
        if (far[at] + step >= far[next]) continue;
        far[next] = far[at] + step;
        queue.push(next);
      }
    }
    return far;
  });
}

/** Stress minimisation by stochastic gradient descent: pull random pairs towards their distance in the graph. */
function relax(groups) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const far = distances(groups);
  const widest = Math.max(...far[0]) * 2;
  const steps = Math.min(groups.length ** 2 * 60, MOST_STEPS);
  for (const group of groups) Object.assign(group, { x: random(), y: random() });
  for (let step = 0; step < steps; step++) {
    const i = Math.floor(random() * groups.length);
    const j = Math.floor(random() * groups.length);
    if (i === j) continue;
    const one = groups[i], other = groups[j];
    const dx = one.x - other.x, dy = one.y - other.y;
    const apart = Math.sqrt(dx * dx + dy * dy) || 1e-6;
    const rate = widest ** 2 * (0.02 / widest ** 2) ** (step / steps);
    const move = (Math.min(rate / far[i][j] ** 2, 1) * (apart - far[i][j])) / 2 / apart;
    one.x -= dx * move;
    one.y -= dy * move;
    other.x += dx * move;
    other.y += dy * move;
  }
}

/** Turns the longest axis level, and scales both axes to 0..1. */
function level(groups) {
  const sum = (term) => groups.reduce((total, group) => total + term(group), 0);
  const [cx, cy] = [sum((g) => g.x) / groups.length, sum((g) => g.y) / groups.length];
  const angle = Math.atan2(2 * sum((g) => (g.x - cx) * (g.y - cy)), sum((g) => (g.x - cx) ** 2 - (g.y - cy) ** 2)) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const g of groups) [g.x, g.y] = [g.x * cos + g.y * sin, g.y * cos - g.x * sin];
  const extent = (axis) => [Math.min(...groups.map((g) => g[axis])), Math.max(...groups.map((g) => g[axis]))];
  const [[left, right], [top, bottom]] = [extent("x"), extent("y")];
  const tall = Math.max(bottom - top, (right - left) / 3); // a chain stays a line
  for (const g of groups) g.unit = [(g.x - left) / (right - left), 0.5 + (g.y - (top + bottom) / 2) / tall];
}

/** Moves each group most of the way to its rank, or a few outliers would squeeze a crowd into the middle. */
function spread(groups) {
  for (const axis of [0, 1]) {
    groups.toSorted((one, other) => one.unit[axis] - other.unit[axis]).forEach(({ unit }, rank) => {
      unit[axis] = 0.15 * unit[axis] + (0.85 * rank) / (groups.length - 1);
    });
  }
}

function shape(groups) {
  const hub = groups.find((group) => group.links.size === groups.length - 1);
  if (groups.length === 1) groups[0].unit = [0.5, 0.5];
  else if (hub && groups.length > 3 && groups.length <= 13) ring(hub, groups.filter((group) => group !== hub));
  else {
    relax(groups);
    level(groups);
    if (groups.length > 40) spread(groups);
  }
}

/** Teams around a hub all look alike this way, with their seats in order. */
function ring(hub, others) {
  hub.unit = [0.5, 0.5];
  others.forEach((group, seat) => {
    const angle = (2 * Math.PI * seat) / others.length;
    group.unit = [0.5 + Math.sin(angle) / 2, 0.5 - Math.cos(angle) / 2];
  });
}

/** Shelves of square-ish cells, each with an area in proportion to its component, as large as will fit. */
function pack(components, box) {
  const sides = components.map((component) => Math.sqrt(component.length));
  for (let scale = Math.max(box.width, box.height); ; scale *= 0.97) {
    const shelves = [];
    sides.forEach((side, index) => {
      if (!shelves.length || (shelves.at(-1).width + side) * scale > box.width) {
        shelves.push({ width: 0, height: side, cells: [] });
      }
      shelves.at(-1).cells.push({ component: components[index], start: shelves.at(-1).width, side });
      shelves.at(-1).width += side;
    });
    const height = shelves.reduce((total, shelf) => total + shelf.height, 0);
    if (height * scale > box.height) continue;
    const across = box.width / Math.max(...shelves.map((shelf) => shelf.width));
    const down = box.height / height;
    let top = box.top;
    return shelves.flatMap((shelf) => {
      const cell = { top, height: shelf.height * down };
      top += cell.height;
      return shelf.cells.map(({ component, start, side }) => (
        { ...cell, component, left: box.left + start * across, width: side * across }
      ));
    });
  }
}

function separate(groups, box, wide, tall) {
  for (let round = 0; round < Math.min(80, (4 * MOST_STEPS) / groups.length ** 2); round++) {
    for (let i = 0; i < groups.length; i++) {
      for (let j = 0; j < i; j++) {
        const one = groups[i], other = groups[j];
        const dx = (one.x - other.x) / wide || 0.01, dy = (one.y - other.y) / tall || 0.01;
        const apart = Math.sqrt(dx * dx + dy * dy);
        if (apart >= 1) continue;
        const push = (1 - apart) / apart / 2;
        one.x += dx * push * wide;
        one.y += dy * push * tall;
        other.x -= dx * push * wide;
        other.y -= dy * push * tall;
      }
    }
    for (const group of groups) {
      group.x = Math.min(Math.max(group.x, box.left), box.left + box.width);
      group.y = Math.min(Math.max(group.y, box.top), box.top + box.height);
    }
  }
}

export class Layout {
  constructor(nodes) {
    this.groups = groupsOf(nodes);
    this.components = componentsOf(this.groups.filter((group) => !group.apart)).sort((a, b) => b.length - a.length);
    this.components.forEach(shape);
  }

  /** Models and invited clients may know everyone, which would crush the graph, so they stand in a column beside it. */
  fit(width, height) {
    const apart = this.groups.filter((group) => group.apart);
    const left = apart.length ? 110 : 10;
    const box = { left, top: 6, width: Math.max(width - left - 10, 50), height: Math.max(height - 12, 50) };
    const room = Math.sqrt((box.width * box.height) / Math.max(this.groups.length - apart.length, 1));
    this.radius = Math.min(Math.max(room / 10, 2.5), 17);
    for (const cell of this.components.length ? pack(this.components, box) : []) {
      const margin = (side, wanted) => Math.min(wanted, side / 3);
      const [across, down] = [margin(cell.width, this.radius * 4.2), margin(cell.height, this.radius * 2 + 10)];
      const inner = {
        left: cell.left + across, top: cell.top + down, width: cell.width - 2 * across, height: cell.height - 2 * down,
      };
      for (const group of cell.component) {
        [group.x, group.y] = [inner.left + group.unit[0] * inner.width, inner.top + group.unit[1] * inner.height];
      }
      if (cell.component.length > 13) separate(cell.component, inner, this.radius * 10.5, this.radius * 7);
    }
    apart.forEach((group, place) => ([group.x, group.y] = [60, (box.height * (place + 1)) / (apart.length + 1)]));
  }
}
