// The page of a large run. The address after # says what is shown, so links and the Back button do the moving.

import { byId, html, pressSensor, redraw, setText } from "./elements.js";
import { groupView, matchesView, nodeView, trail } from "./group_views.js";
import { view } from "./server.js";

const POLL_EVERY = 1000;

const pane = byId("view");
const isPressed = pressSensor(pane);
/** The `hash` that is drawn, with its `version` and its `content` as JSON. */
let drawn = {};
let timer;

const placeOf = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));

function report({ name, description, status, live, caughtUp, read, unreadable }) {
  const tone = live ? "good" : { stopped: "warn", failed: "bad" }[status];
  document.title = `${name} · sociobus`;
  setText(byId("name"), name);
  setText(byId("description"), description ?? "");
  setText(byId("status"), status);
  byId("status").className = `chip ${tone ?? ""}`;
  setText(byId("progress"), caughtUp ? "" : `${Math.floor(read * 100)}% of the trace read`);
  warn(unreadable ? `Damaged lines of trace.jsonl that are left out: ${unreadable}.` : "");
}

function warn(text) {
  byId("trouble").hidden = !text;
  setText(byId("trouble"), text);
}

function contentOf({ group, node, message, matches, missing }, place) {
  if (group) return groupView(group);
  if (node) return nodeView(node, message, place);
  if (matches) return matchesView(matches, place.find);
  return [trail([""]), html("h2", { tabindex: -1 }, missing)];
}

function draw({ run, version, ...shown }, hash) {
  const hasMoved = hash !== drawn.hash;
  if (!Object.keys(shown).length || (!hasMoved && isPressed())) return;
  const place = placeOf(hash);
  if (shown.matches?.rows[0]?.id === place.find && place.find) return location.replace(`#${new URLSearchParams({ node: place.find })}`);
  const before = drawn;
  drawn = { hash, version, content: JSON.stringify(shown) };
  if (!hasMoved && drawn.content === before.content) return;
  const scrolled = [...pane.querySelectorAll(".wide")].map((table) => table.scrollLeft);
  redraw(pane, html("div", {}, contentOf(shown, place)));
  if (!hasMoved) pane.querySelectorAll(".wide").forEach((table, at) => (table.scrollLeft = scrolled[at] ?? 0));
  else if (before.hash !== undefined) moveFocus(placeOf(before.hash), place);
}

/** To an opened message, back to the row of a closed one, or to the heading of another group or node. */
function moveFocus(before, now) {
  if (byId("opened")) return byId("opened").focus();
  if (now.node && now.node === before.node) return byId(`message-${before.message}`)?.focus();
  scrollTo(0, 0);
  pane.querySelector("h2").focus();
}

async function poll() {
  const { hash } = location;
  try {
    const reply = await view({ ...placeOf(hash), version: hash === drawn.hash ? drawn.version : "" });
    report(reply.run);
    if (hash === location.hash) draw(reply, hash);
  } catch (error) {
    warn(`The dashboard's process gives no view (${error.message}). Trying again.`);
  }
  clearTimeout(timer);
  timer = setTimeout(poll, POLL_EVERY);
}

byId("finder").onsubmit = (event) => {
  event.preventDefault();
  location.hash = new URLSearchParams({ find: byId("find").value.trim() });
};
addEventListener("keydown", (event) => event.key === "Escape" && byId("close")?.click());
addEventListener("hashchange", poll);
poll();
