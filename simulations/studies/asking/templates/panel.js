// The dashboard's panel for the asking study: one question's plan as it fills, who asked whom, and what they said.

export const title = "Plan and recursion";

const ASKS = ["question", "request", "turn"];
const REPLIES = ["answer", "findings", "failure"];
const SPOKEN = ["request", "turn", "findings"];
const MOST_FACTS = 2;
const MOST_UTTERANCES = 60;
/** The arrows' colours with their meanings. Where two arrows share an edge, the later one here is drawn on top. */
const ARROWS = {
  empty: ["#8b95a6", "nothing of use"],
  pending: ["#d98300", "still looking"],
  leads: ["#2563c9", "brought leads"],
  found: ["#0b7a53", "brought what was needed"],
};

// A guest may send any body under any kind.
const list = (value) => (Array.isArray(value) ? value.filter(Boolean) : []);
const sourced = (slot) => list(slot.facts).filter((fact) => list(fact.sources).length);
const isClosed = (slot) => Boolean(slot.solved) && sourced(slot).length > 0;
const clip = (text, length) => (String(text).length > length ? `${String(text).slice(0, length - 1)}…` : String(text));

/** The root conversations of the questions that the viewer knows of, oldest first. */
function inquiries(view) {
  const began = new Map();
  for (const kind of [...ASKS, "plan"]) {
    for (const { root, number, from } of view.ofKind(kind)) {
      if (began.get(root) < number || ["guest", "observer"].includes(view.roleOf(from))) continue;
      began.set(root, number);
    }
  }
  return [...began.keys()].sort((one, other) => began.get(one) - began.get(other));
}

/** A branch for each side conversation in which someone was asked, under the one that it came from. */
function branchesOf(view, root) {
  const branches = new Map();
  const open = (ask, conversation) => branches.set(conversation, { ask, conversation, children: [] });
  for (const message of view.under(root)) {
    const { kind, conversation, cause } = message;
    if (!branches.has(conversation)) {
      if (ASKS.includes(kind) && message.to) open(message, conversation);
      else if (kind === "plan" && cause) open(cause, conversation); // a guest's question, under the guest's own name for it
    }
    const branch = branches.get(conversation);
    if (!branch || message.from !== branch.ask.to) continue;
    if (kind === "plan") branch.plan = message;
    if (REPLIES.includes(kind) && message.to) branch.reply = message;
  }
  const tops = [];
  for (const branch of branches.values()) {
    let above = branch.conversation ?? "";
    do above = above.slice(0, Math.max(above.lastIndexOf("/"), 0));
    while (above && !branches.has(above));
    (branches.get(above)?.children ?? tops).push(branch);
    if (branch.ask.root !== root) branch.reply ??= view.ofKind("answer").find((answer) => answer.cause === branch.ask);
  }
  return { tops, all: [...branches.values()] };
}

/**
 * The facts that an answer rests on. A slot is `solved` only by a fact that ends the search, so a right answer
 * often rests on slots that never were. Retrieval also keeps weaker facts, which its text does not quote.
 */
function factsUsedIn(answer) {
  if (!answer.text) return [];
  return sourced(answer).filter(({ value }) => answer.basis !== "retrieved" || String(answer.text).includes(value));
}

const isSameLine = (one, other) => (one.line ? one.line === other.line : one.text === other.text);
const sharesALine = (fact, quotes) => list(fact.sources).some((source) => quotes.some((quote) => isSameLine(source, quote)));
const quotesOf = (facts) => facts.flatMap((fact) => list(fact.sources));

/** Whether one of the quotes that the answer uses came back in this branch's reply. */
function carried({ ask, replied }, used) {
  const cameThisWay = ({ path }) => list(path).some((node, at, nodes) => node === ask.to && nodes[at + 1] === ask.from);
  const quotes = quotesOf(used).filter(cameThisWay);
  return list(replied.slots).flatMap(sourced).some((fact) => sharesALine(fact, quotes));
}

/** `used` is null until the viewer knows the answer. */
function outcome(branch, used) {
  const { reply, replied } = branch;
  if (!reply) return { label: "looking", tone: "warn", arrow: "pending" };
  if (reply.kind === "failure") return { label: "failed", tone: "bad", arrow: "empty" };
  const slots = list(replied.slots);
  if (replied.text) return { label: "answered", tone: "good", arrow: "found" };
  if (slots.some(isClosed) || carried(branch, used ?? [])) return { label: "found", tone: "good", arrow: "found" };
  if (!slots.some((slot) => sourced(slot).length)) return { label: "nothing", tone: "quiet", arrow: "empty" };
  return used ? { label: "leads, not used", tone: "quiet", arrow: "empty" } : { label: "leads", tone: "quiet", arrow: "leads" };
}

/** How a slot of this branch's plan stands, and its facts with those that the answer uses first. */
function standing(slot, branch, used) {
  const quotes = quotesOf(used ?? []);
  const facts = sourced(slot);
  const inAnswer = facts.filter((fact) => sharesALine(fact, quotes));
  if (isClosed(slot)) return { label: "solved", tone: "good", facts: inAnswer.length ? inAnswer : facts };
  if (inAnswer.length) return { label: "in the answer", tone: "good", facts: inAnswer };
  if (!branch.reply) return { label: "open", tone: "warn", facts };
  return { label: facts.length && !used ? "has leads" : "not found", tone: "quiet", facts };
}

function slotCard({ html }, slot, { label, tone, facts }) {
  const shown = facts.slice(0, MOST_FACTS);
  const others = sourced(slot).length - shown.length;
  return html(
    "div", { class: `card slot ${tone}` },
    html("div", { class: "row" }, html("b", { class: "grows" }, clip(slot.need, 200)), html("span", { class: `chip ${tone}` }, label)),
    shown.map(({ value, sources }) => [
      html("div", { class: tone === "good" ? "" : "quiet" }, clip(value, 140)),
      html("small", { class: "quiet" }, list(list(sources)[0].path).join(" → ")),
    ]),
    others > 0 && html("div", { class: "quiet" }, html("small", {}, `and ${others} more`)),
  );
}

function twig(view, branch, used) {
  const { html } = view;
  const { label, tone } = outcome(branch, used);
  const slots = list(branch.planned?.slots).map((slot) => standing(slot, branch, used));
  const inWords = `Its plan's slots: ${slots.map((slot) => slot.label).join(", ")}`;
  const dots = slots.map((slot) => html("span", { class: slot.tone === "good" && "good" }, slot.tone === "good" ? "●" : "○"));
  return html(
    "li", {},
    html(
      "div", { class: "row" },
      html("button", { class: "link", onclick: () => view.open(branch.reply ?? branch.ask) }, branch.ask.to),
      html("span", { class: "grows quiet" }, slots.length > 0 && html("span", { role: "img", title: inWords, "aria-label": inWords }, dots)),
      html("span", { class: `chip ${tone}` }, label),
    ),
    branch.children.length > 0 && html("ul", {}, branch.children.map((child) => twig(view, child, used))),
  );
}

/** Draws the branches on the graph, and returns the key to their colours. */
function markArrows(view, branches, used) {
  const { html } = view;
  const byArrow = Map.groupBy(branches, (branch) => outcome(branch, used).arrow);
  const drawn = Object.entries(ARROWS).filter(([arrow]) => byArrow.has(arrow));
  view.mark(drawn.flatMap(([arrow, [colour]]) => byArrow.get(arrow).map(({ ask }) => [ask.from, ask.to, colour])));
  const key = drawn.reverse().map(([, [color, meaning]]) => [" ", html(
    "span", { style: { whiteSpace: "nowrap" } }, html("b", { style: { color }, "aria-hidden": true }, "➜ "), meaning,
  )]);
  return html("p", { class: "quiet arrows" }, html("small", {}, "On the graph:", key));
}

/** The latest things that assistants said to each other about the question. Only those with a model speak. */
async function dialogue(view, root) {
  const { html } = view;
  const messages = [...view.under(root)].filter(({ kind, to }) => to && SPOKEN.includes(kind));
  const latest = messages.slice(-MOST_UTTERANCES);
  const bodies = await view.bodies(latest);
  const cards = latest.flatMap((message, at) => (bodies[at]?.says ? html(
    "div", { class: "card utterance" },
    html("button", { class: "link", onclick: () => view.open(message) }, `${message.from} → ${message.to}`),
    html("div", { class: "text" }, clip(bodies[at].says, 400)),
  ) : []));
  if (!cards.length) return false;
  const earlier = messages.length - latest.length;
  return [html("h3", {}, "What they said"), earlier > 0 && html("p", { class: "quiet" }, `${earlier} earlier ones are in the feed.`), cards];
}

function picker(view, roots, at) {
  const { html } = view;
  const step = (label, name, to) => html(
    "button", { "aria-label": name, disabled: !(to in roots), onclick: () => view.update({ root: roots[to] }) }, label,
  );
  return html(
    "div", { class: "row" },
    html("span", { class: "grows quiet" }, `Question ${at + 1} of ${roots.length}`),
    view.state.root != null && html("button", { onclick: () => view.update({ root: null }) }, "Follow the latest"),
    step("‹", "Previous question", at - 1),
    step("›", "Next question", at + 1),
  );
}

export async function draw(view) {
  const { html } = view;
  const roots = inquiries(view);
  const root = [view.chosen?.root, view.state.root, roots.at(-1)].find((wanted) => roots.includes(wanted));
  const { tops, all } = branchesOf(view, root);
  if (!tops.length) return html("p", { class: "quiet" }, "No question yet.");
  const [top] = tops;
  const bodies = await view.bodies([top.ask, ...all.flatMap((branch) => [branch.plan, branch.reply])]);
  all.forEach((branch, at) => ([branch.planned, branch.replied] = bodies.slice(1 + 2 * at)));
  const answer = top.reply?.kind === "answer" && top.replied;
  const used = answer ? factsUsedIn(answer) : null;
  return [
    picker(view, roots, roots.indexOf(root)),
    html("p", { class: "lead" }, clip(bodies[0].text ?? top.ask.gist, 400)),
    answer && html(
      "div", { class: `card answer ${answer.text ? "good" : "quiet"}` },
      html("small", { class: "quiet" }, answer.basis === "retrieved" ? "Retrieved evidence, not a reasoned answer" : "Answer"),
      html("div", { class: "text" }, clip(answer.text ?? "Nothing that was found supports an answer.", 320)),
    ),
    top.planned && [html("h3", {}, `Plan of ${top.ask.to}`), list(top.planned.slots).map((slot) => slotCard(view, slot, standing(slot, top, used)))],
    html("h3", {}, "Who asked whom"),
    html("ul", { class: "tree" }, html("li", {}, top.ask.from, html("ul", {}, tops.map((branch) => twig(view, branch, used))))),
    markArrows(view, all, used),
    await dialogue(view, root),
  ];
}
