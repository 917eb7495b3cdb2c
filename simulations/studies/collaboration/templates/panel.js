// The dashboard's panel for collaboration: one task's utility curve as it grows, its chat and its editor.

export const title = "Utility, chat and editor";

const [LINE, BAD, QUIET, RULE] = ["#3b76d6", "#c22f3d", "#5d6778", "#c5ccd8"];
const ENDINGS = {
  human: "the human finished", agent: "the agent finished", left: "the human left", max_actions: "out of actions",
  stalled: "stalled", model_failed: "a model failed", deadline: "out of time", gone: "a member failed",
};
// A reversed column starts scrolled to its end, so the latest lines show.
const CHAT = { fontSize: "13px", maxHeight: "190px", overflow: "auto", display: "flex", flexDirection: "column-reverse" };
const MOST_TILES = 24;
const utilities = new Map(); // by message number

/** For each workspace, the conversations of its tasks so far. */
function teamsOf(view) {
  const teams = new Map();
  for (const { from, root } of view.ofKind("begin")) {
    if (view.roleOf(from) === "workspace") teams.set(from, (teams.get(from) ?? new Set()).add(root));
  }
  const inOrder = [...teams].sort(([one], [other]) => one.localeCompare(other, "en", { numeric: true }));
  return inOrder.map(([workspace, tasks]) => ({ workspace, tasks: [...tasks] }));
}

/** A member knows the events that it was sent, and no score. */
async function taskOf(view, workspace, root) {
  const all = view.under(root);
  const sent = (kind) => all.filter((message) => message.from === workspace && message.kind === kind);
  const told = sent("event").filter((message) => !message.to === (!view.viewer || view.viewer === workspace));
  const rated = all.filter((message) => message.kind === "progress" && view.roleOf(message.from) === "human");
  const [[begin, end], bodies, ratings] = await Promise.all([[sent("begin")[0], sent("end")[0]], told, rated].map(view.bodies));
  const events = bodies.map((body, at) => ({ ...body, message: told[at] }));
  const rounds = [{}];
  for (const event of events) {
    if (event.by === "human" && ["say", "edit"].includes(event.action)) rounds.push({});
    if (event.action === "edit") rounds.at(-1).edit = event.message;
  }
  for (const { round, rating } of ratings) if (rounds[round]) rounds[round].rating = rating;
  if (!view.viewer) {
    const lacking = rounds.map(({ edit }) => edit).filter((edit) => edit && utilities.get(edit.number) == null);
    (await view.assess(lacking)).forEach((found, at) => utilities.set(lacking[at].number, found?.utility));
    rounds.forEach((round, at) => (round.utility = round.edit ? utilities.get(round.edit.number) : at ? rounds[at - 1].utility : 0));
  }
  return { root, request: begin.request, ending: end?.ended_by, events, rounds };
}

function pointsOf({ rounds }, x, y) {
  return rounds.flatMap((round, at) => (round.utility == null ? [] : [{ ...round, at, x: x(at), y: y(round.utility) }]));
}

const path = (points) => points.map(({ x, y }) => `${x},${y}`).join(" ");

function chart({ svg, html }, task) {
  const step = 310 / Math.max(task.rounds.length - 1, 6);
  const [x, y] = [(at) => 30 + at * step, (utility) => 84 - 68 * utility];
  const points = pointsOf(task, x, y);
  if (points.length < task.rounds.length) return html("p", { class: "quiet" }, "A judge scores these drafts after the run.");
  const label = (left, top, text, more) => svg("text", { x: left, y: top, fill: QUIET, "text-anchor": "middle", ...more }, String(text));
  const last = points.at(-1);
  return svg(
    "svg", { viewBox: "0 0 380 102", role: "img", "aria-label": `Utility by round: ${points.map((point) => point.utility.toFixed(2)).join(", ")}` },
    [0, 0.5, 1].map((tick) => [
      svg("line", { x1: 26, x2: 344, y1: y(tick), y2: y(tick), stroke: RULE, "stroke-width": tick ? 0.5 : 1 }),
      label(20, y(tick) + 4, tick, { "text-anchor": "end" }),
    ]),
    svg("polyline", { points: path(points), fill: "none", stroke: LINE, "stroke-width": 2 }),
    points.map(({ at, x: cx, y: cy, utility, rating }) => [
      svg("circle", { cx, cy, r: 3.5, fill: rating < 3 ? BAD : LINE }, svg("title", {}, `Round ${at}: ${utility.toFixed(2)}, rated ${rating ?? "not yet"}`)),
      (step > 16 || at % 5 === 0) && label(cx, 98, at),
    ]),
    label(last.x, last.y - 7, last.utility.toFixed(2), { fill: LINE, "font-weight": 600, class: "utility" }),
    label(380, 98, "round", { "text-anchor": "end" }),
    label(380, y(0.5) + 4, "utility", { "text-anchor": "end" }),
  );
}

function tile(view, workspace, task, pressed) {
  const { html, svg } = view;
  const points = pointsOf(task, (at) => 4 + (at * 92) / Math.max(task.rounds.length - 1, 6), (utility) => 21 - 18 * utility);
  return html(
    "button", { "aria-pressed": String(pressed), onclick: () => view.update({ workspace, root: null }) },
    html("b", { style: { fontSize: "11px" } }, workspace.replace(/-workspace$/, "")),
    points.length > 0 && svg(
      "svg", { viewBox: "0 0 100 24", "aria-hidden": true },
      svg("line", { x1: 0, x2: 100, y1: 21, y2: 21, stroke: RULE }),
      svg("polyline", { points: path(points), fill: "none", stroke: LINE, "stroke-width": 1.5 }),
      svg("circle", { cx: points.at(-1).x, cy: points.at(-1).y, r: 2.5, fill: LINE }),
    ),
  );
}

function line(view, { by, action, text, version, message }) {
  const { html } = view;
  const open = (...content) => html("button", { class: "link", onclick: () => view.open(message) }, content);
  if (action === "say") {
    const look = { margin: by === "human" ? "3px 0 3px auto" : "3px 0", background: by === "human" ? "#e6eefc" : "var(--wash)" };
    const style = { ...look, width: "fit-content", maxWidth: "88%", padding: "2px 9px", borderRadius: "9px" };
    return html("div", { class: `said ${by}`, style }, open(html("span", { class: "quiet" }, `${by}: `), text));
  }
  const notes = { edit: `The ${by} saves version ${version}.`, refusal: `Refused for the ${by}: ${text}`, nudge: text };
  return notes[action] && html("div", { class: action === "edit" ? "quiet" : "warn", style: { fontSize: "12px" } }, open(notes[action]));
}

function editor({ html }, { events }) {
  const [before, now] = [null, null, ...events.filter((event) => event.action === "edit")].slice(-2);
  if (!now) return [html("h3", {}, "Editor"), html("p", { class: "quiet" }, "Nothing has been written yet.")];
  const old = new Set((before ?? now).text.split("\n"));
  const lines = now.text.split("\n").map((text) => html("span", { style: { background: old.has(text) ? "" : "#fdeed6" } }, `${text}\n`));
  return [
    html("h3", {}, `Editor, version ${now.version}`),
    html("div", { class: "text editor", style: { font: "12px/1.4 var(--mono)" } }, lines),
  ];
}

function picker(view, { workspace, tasks }, { root, ending }) {
  const { html } = view;
  const at = tasks.indexOf(root);
  const step = (sign, name, to) => html(
    "button", { "aria-label": name, disabled: !(to in tasks), onclick: () => view.update({ workspace, root: tasks[to] }) }, sign,
  );
  const tone = !ending ? "warn" : ["human", "agent"].includes(ending) ? "good" : "bad";
  return html(
    "div", { class: "row" },
    html("span", { class: "lead" }, root),
    html("span", { class: "grows" }, html("span", { class: `chip ${tone}` }, ENDINGS[ending] ?? "under way")),
    view.state.root != null && html("button", { onclick: () => view.update({ root: null }) }, "Latest"),
    step("‹", "Previous task", at - 1),
    step("›", "Next task", at + 1),
  );
}

export async function draw(view) {
  const { html, state } = view;
  const teams = teamsOf(view);
  if (!teams.length) return html("p", { class: "quiet" }, "No task yet.");
  const team = teams.find(({ tasks }) => tasks.includes(view.chosen?.root))
    ?? teams.find(({ workspace }) => workspace === state.workspace)
    ?? teams.find(({ workspace }) => !workspace.startsWith("autonomous")) ?? teams[0];
  const root = [view.chosen?.root, state.root].find((wanted) => team.tasks.includes(wanted)) ?? team.tasks.at(-1);
  const tiled = teams.length > 1 ? teams.slice(0, MOST_TILES) : [];
  const [task, ...latest] = await Promise.all([
    taskOf(view, team.workspace, root),
    ...tiled.map(({ workspace, tasks }) => taskOf(view, workspace, tasks.at(-1))),
  ]);
  const calls = task.events.filter((event) => event.action === "use").length;
  const columns = { gridTemplateColumns: "repeat(auto-fill, minmax(86px, 1fr))", marginBottom: "8px" };
  return [
    tiled.length > 0 && html("div", { class: "tiles", style: columns }, tiled.map((other, at) => tile(view, other.workspace, latest[at], other === team))),
    picker(view, team, task),
    html("p", { class: "quiet" }, task.request),
    view.viewer ? html("p", { class: "quiet" }, `${view.viewer} sees no score.`) : chart(view, task),
    html("h3", {}, "Chat", calls > 0 && html("span", { class: "quiet" }, ` (and ${calls} tool calls)`)),
    html("div", { class: "chat", style: CHAT, tabindex: 0, role: "group", "aria-label": "Chat" }, html("div", {}, task.events.map((event) => line(view, event)))),
    editor(view, task),
  ];
}
