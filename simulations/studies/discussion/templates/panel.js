// The dashboard's panel for a discussion: the network coloured by position, round by round, and the spread of facts.

export const title = "Positions";

const [NO_POSITION, SEVERAL_WORDS, EDGE, INK] = ["white", "#888888", "#c5ccd8", "#1b2330"];
const [WIDTH, HEIGHT, MARGIN] = [380, 250, 22];
const [MOST_NAMES, MOST_EDGES] = [24, 3000];

/** Each discussion's picture, and how much had been said when it was fetched. */
const pictures = new Map();

/** Only the spread of facts changes, so a picture without any is fetched once. */
async function pictureOf(view, root, messages) {
  const kept = pictures.get(root);
  if (kept && (!kept.picture.facts.length || kept.messages >= messages.length)) return kept.picture;
  const [picture] = await view.assess([messages.at(-1)]);
  pictures.set(root, { picture, messages: messages.length });
  return picture;
}

/** Each participant's notes of its position, which come one for each round from 0. */
function stancesOf(view, messages) {
  const stances = new Map();
  for (const message of messages) {
    if (message.kind !== "stance" || view.roleOf(message.from) !== "participant") continue;
    if (!stances.has(message.from)) stances.set(message.from, []);
    stances.get(message.from).push(message);
  }
  return stances;
}

/** One who is behind keeps its latest position. A viewer also knows what its neighbours have told it. */
async function positionsIn(view, messages, stances, round) {
  const notes = [...stances.values()].map((own) => own[Math.min(round, own.length - 1)]);
  const heard = view.viewer ? messages.filter(({ kind, to }) => kind === "statement" && to === view.viewer) : [];
  const shown = [...heard, ...notes];
  const bodies = await view.bodies(shown);
  const known = shown.map(({ from }, at) => [from, bodies[at]]).filter(([, body]) => body.round <= round);
  return new Map(known.map(([node, body]) => [node, body.position ?? null]));
}

/** The colours of numbers keep the range that they had at the start, so that agreement shows as one colour. */
function colouring({ choices, scale, shades }, atTheStart) {
  if (choices.length) {
    const colours = new Map(choices);
    return { key: choices, of: (position) => colours.get(position) ?? SEVERAL_WORDS };
  }
  const numbers = [...atTheStart.values()].filter((position) => position != null);
  const [low, high] = scale ?? [Math.min(...numbers), Math.max(...numbers)];
  const of = (position) => {
    const side = high > low ? Math.max(-1, Math.min(1, (2 * (position - low)) / (high - low) - 1)) : 0;
    return `color-mix(in srgb, ${shades[side < 0 ? 0 : 2]} ${Math.round(Math.abs(side) * 100)}%, ${shades[1]})`;
  };
  return { key: numbers.length || scale ? [low, high].map((end) => [short(end), of(end)]) : [], of };
}

const short = (position) => (typeof position === "number" ? String(Number(position.toPrecision(4))) : position);

function network(view, picture, positions, colours, round, fact) {
  const { svg, viewer } = view;
  const since = Math.max(...Object.keys(picture.edges).filter((first) => first <= Math.max(round, 1)));
  const edges = picture.edges[since].filter((edge) => !viewer || edge.includes(viewer));
  const nearby = new Set([viewer, ...edges.flat()]);
  const people = Object.entries(picture.people).filter(([node, { rounds }]) => rounds >= round && (!viewer || nearby.has(node)));
  const point = (node) => picture.people[node].place.map((at, axis) => MARGIN + ((at + 1) / 2) * ([WIDTH, HEIGHT][axis] - 2 * MARGIN));
  const radius = Math.max(2, Math.min(9, 70 / Math.sqrt(people.length)));
  const dot = ([node, { name, committed }]) => {
    const [[x, y], position] = [point(node), positions.get(node)];
    const look = { class: "person", fill: position == null ? NO_POSITION : colours.of(position), stroke: INK, "stroke-width": radius / 12 };
    const tip = svg("title", {}, `${name}: ${short(position) ?? "no position"}`);
    return [
      fact?.reached[node] <= round && svg("circle", { class: "has-fact", cx: x, cy: y, r: radius + 4, fill: "none", stroke: INK, "stroke-width": 2 }),
      committed && (!viewer || node === viewer) // nobody is told that a neighbour is
        ? svg("rect", { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius, ...look }, tip)
        : svg("circle", { cx: x, cy: y, r: radius, ...look }, tip),
      people.length <= MOST_NAMES && svg("text", { x, y: y - radius - 5, fill: INK, "text-anchor": "middle" }, name.slice(0, 16)),
    ];
  };
  const lines = edges.length > MOST_EDGES ? "" : edges.map(([one, other]) => `M${point(one)}L${point(other)}`).join("");
  return svg(
    "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `The network after round ${round}` },
    svg("path", { d: lines, stroke: EDGE, "stroke-width": 0.8 }),
    people.map(dot),
  );
}

function key({ html, svg }, picture, positions, colours) {
  const count = (label) => [...positions.values()].filter((position) => position === label).length;
  return html("p", { class: "key" }, colours.key.map(([label, fill]) => html(
    "span", {}, html("span", { "aria-hidden": true }, svg("svg", { width: 14, height: 10, class: "swatch" }, svg("circle", { cx: 5, cy: 5, r: 5, fill }))),
    picture.choices.length ? `${label}: ${count(label)} ` : `${label} `,
  )));
}

function stepper(view, text, name, at, last, choose) {
  const step = (sign, label, to) => view.html("button", { "aria-label": label, disabled: to < 0 || to > last, onclick: () => choose(to) }, sign);
  return view.html(
    "div", { class: "row" }, view.html("span", { class: "lead grows" }, text),
    step("‹", `Previous ${name}`, at - 1), step("›", `Next ${name}`, at + 1),
  );
}

function facts(view, picture, round) {
  const { html, state } = view;
  const everyone = Object.keys(picture.people).length;
  const row = ({ text, reached }, at) => html("p", {}, html(
    "button", { "aria-pressed": String(state.fact === at), onclick: () => view.update({ fact: state.fact === at ? null : at }) },
    `${Object.values(reached).filter((since) => since <= round).length} of ${everyone}`,
  ), ` ${text}`);
  return [html("h3", {}, "Who has each private fact"), picture.facts.map(row)];
}

export async function draw(view) {
  const { html, state } = view;
  const roots = [...new Set(view.ofKind("stance").map(({ root }) => root))].sort((one, other) => one.localeCompare(other, "en", { numeric: true }));
  if (!roots.length) return html("p", { class: "quiet" }, "No position yet.");
  const root = [view.chosen?.root, state.root].find((wanted) => roots.includes(wanted)) ?? roots[0];
  const messages = view.under(root);
  const picture = await pictureOf(view, root, messages);
  const stances = stancesOf(view, messages);
  const latest = Math.max(0, ...[...stances.values()].map((own) => own.length - 1));
  const round = Math.min(state.round ?? latest, latest);
  const [positions, atTheStart] = await Promise.all([round, 0].map((number) => positionsIn(view, messages, stances, number)));
  const colours = colouring(picture, atTheStart);
  const isDrawn = Object.values(picture.people)[0].place != null;
  return [
    roots.length > 1 && stepper(view, view.viewer ? root : picture.title, "discussion", roots.indexOf(root), roots.length - 1, (to) => view.update({ root: roots[to], fact: null })),
    stepper(view, round ? `After round ${round}` : "Before any talk", "round", round, latest, (to) => view.update({ round: to === latest ? null : to })),
    isDrawn && network(view, picture, positions, colours, round, view.viewer ? null : picture.facts[state.fact]),
    key(view, picture, positions, colours),
    view.viewer
      ? html("p", { class: "quiet" }, `${view.viewer} knows only the positions that its neighbours give it.`)
      : picture.facts.length > 0 && facts(view, picture, round),
  ];
}
