// Joins the panes to the scene, keeps the trace up to date, and runs the frames.

import { kindColour } from "./colours.js";
import { Detail } from "./detail.js";
import { byId, setOptions, setText } from "./elements.js";
import { Feed } from "./feed.js";
import { Graph } from "./graph.js";
import { Playback } from "./playback.js";
import { Question } from "./question.js";
import { Scene } from "./scene.js";
import { news } from "./server.js";
import { Study } from "./study.js";
import { Topics } from "./topics.js";
import { Trace } from "./trace.js";

const FLOOD = 30; // messages between two turns of a pane
const FLOODED_REDRAW = 1000;

const trace = new Trace();
const scene = new Scene(trace);
const graph = new Graph(scene, (node) => viewAs(node === scene.viewer ? null : node));
const playback = new Playback(scene, () => graph.still());
const feed = new Feed(scene);
const topics = new Topics(scene, (path) => feed.showTopic(path));
const study = new Study(scene, graph);
const question = new Question(scene, () => {
  scene.choose(null);
  study.reset();
  playback.follow();
});
const panes = [playback, feed, new Detail(scene), study, graph, topics, question];

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Every pane is drawn at once, and not in its turn, so that nothing of the last viewer's stays on the screen. */
function viewAs(node) {
  scene.viewAs(node);
  study.blank();
  graph.unpoint();
  graph.still();
  graph.fly(0);
  topics.choose("");
  for (const pane of panes) pane.draw();
  byId("viewer").value = node ?? "";
  byId("viewing").hidden = !node;
  const limit = scene.seesAll ? "an observer, which reads every topic" : "only its neighbours, and what it sent, received and noted";
  setText(byId("viewing").firstElementChild, `Viewing as ${node}: ${limit}.`);
}

function describe(run) {
  if (trace.run.id && run.id !== trace.run.id) return location.reload();
  if (run.panel && !trace.run.panel) study.load();
  trace.describe(run);
  scene.version++;
  graph.rearrange();
  document.title = `${run.name} · sociobus`;
  setText(byId("name"), run.name);
  setText(byId("description"), run.description ?? "");
  setOptions(byId("viewer"), [["", "everyone"], ...[...trace.nodes.keys()].sort().map((id) => [id, id])]);
}

function report(more, lost) {
  const { status, live, people, unreadable } = trace.run;
  const tone = live ? "good" : { stopped: "warn", failed: "bad" }[status];
  setText(byId("status"), lost ? "offline" : more ? "catching up" : status);
  byId("status").className = `chip ${lost ? "bad" : (tone ?? "")}`;
  question.offer(lost ? [] : people);
  byId("trouble").hidden = !lost && !unreadable;
  setText(byId("trouble"), lost ?? `Damaged lines of trace.jsonl that are left out: ${unreadable}.`);
}

async function keepUp() {
  for (let version = 0, behind = true; ; ) {
    let update;
    try {
      update = await news(trace.messages.length, version);
    } catch (error) {
      report(false, `The dashboard's process does not answer (${error.message}). Trying again.`);
      version = 0; // a new process counts its versions afresh
      await sleep(1000);
      continue;
    }
    if (update.run) describe(update.run);
    for (const row of update.rows) {
      trace.add(row);
      kindColour(trace.messages.at(-1)); // in the trace's order, so that every page gives a kind the same colour
    }
    playback.skew = update.now - Date.now() / 1000;
    if (behind && playback.mode === "following") playback.follow(); // the past does not fly by
    [version, behind] = [update.version, update.more];
    report(behind);
    if (!behind) await sleep(50);
  }
}

let [before, turn] = [0, 0];
const costly = new Map([graph, study].map((pane) => [pane, { cursor: 0, drawn: 0 }]));

/** In a flood nobody can read the graph's arrows or the study's panel, so they are drawn less often. */
function isDue(pane, now) {
  const last = costly.get(pane);
  if (!last) return true;
  const flooded = playback.mode !== "paused" && scene.cursor - last.cursor > FLOOD;
  last.cursor = scene.cursor;
  if (flooded && now - last.drawn < FLOODED_REDRAW) return false;
  last.drawn = now;
  return true;
}

/** Messages move on every frame. The panes take turns, so that no one frame pays for them all. */
function frame(now) {
  requestAnimationFrame(frame);
  const seconds = Math.min((now - before) / 1000, 0.25);
  before = now;
  playback.advance(seconds);
  const pane = panes[turn++ % panes.length];
  if (isDue(pane, now)) pane.draw();
  graph.fly(playback.mode === "paused" ? 0 : seconds);
}

byId("viewer").onchange = (event) => viewAs(event.target.value || null);
byId("viewing").lastElementChild.onclick = () => {
  viewAs(null);
  byId("viewer").focus();
};
byId("topic").onclick = () => {
  topics.choose("");
  byId("feed").focus();
};
requestAnimationFrame(frame);
keepUp();
