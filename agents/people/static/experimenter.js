// The experimenter's page: each seat's state and progress, and what can be done about it.

import { $, clock, element, pause, post, setText } from "./page.js";

const TROUBLE = /dropped out|left|closed|declined|removed|nobody|waits/;
const ENDINGS = { finished: "The run has finished.", early: "The run has been interrupted." };
const rows = new Map();

async function order(action, question) {
  if (confirm(question)) setText($("error"), (await post(action)).error);
}

function actionsFor({ node, label, link, agents, may_remove, ends_group }) {
  const actions = [element("a", { href: link, ariaLabel: `Link of ${label}`, onclick: showLink }, "Link")];
  if (agents.length) {
    const choice = element("select", { ariaLabel: `Agent for ${label}` }, ...agents.map((name) => new Option(name, name)));
    const onclick = () => order({ node, agent: choice.value }, `Give the seat of ${label} to ${choice.value} for good?`);
    actions.push(choice, element("button", { onclick, ariaLabel: `Give to agent: ${label}` }, "Give to agent"));
  }
  if (may_remove) {
    const name = ends_group ? "End the group" : "Count as gone";
    const question = ends_group
      ? `End the whole group of ${label} for good? Its other people go to the closing page.`
      : `Go on without a person in the seat of ${label}?`;
    const onclick = () => order({ node }, question);
    actions.push(element("button", { onclick, className: "plain", ariaLabel: `${name}: ${label}` }, name));
  }
  return actions;
}

/** Opening it here would keep an absent person's seat. */
function showLink(event) {
  event.preventDefault();
  prompt("Give this to the person in the seat, and to nobody else.", event.target.href);
}

function showSeat(seat) {
  if (!rows.has(seat.node)) {
    const cells = ["id", "state", "progress", "code", "actions"].map((className) => element("td", { className }));
    rows.set(seat.node, element("tr", {}, element("th", { scope: "row" }, seat.label), ...cells));
    $("seats").append(rows.get(seat.node));
  }
  const row = rows.get(seat.node);
  const time = seat.seconds_left === null ? "" : ` (${clock(seat.seconds_left)} left)`;
  const progress = [seat.progress, seat.question && `${seat.question}${time}`].filter(Boolean).join("\n");
  for (const [name, text] of Object.entries({ id: seat.id, state: seat.state, progress, code: seat.code })) {
    setText(row.querySelector(`.${name}`), text);
  }
  row.classList.toggle("trouble", TROUBLE.test(seat.state));
  const possible = JSON.stringify([seat.link, seat.agents, seat.may_remove, seat.ends_group]);
  if (possible !== row.dataset.possible) row.querySelector(".actions").replaceChildren(...actionsFor(seat));
  row.dataset.possible = possible;
}

function summaryOf(view) {
  const counts = new Map();
  for (const { state } of view.seats) counts.set(state, (counts.get(state) ?? 0) + 1);
  return [ENDINGS[view.ending], ...[...counts].map(([state, count]) => `${count} ${state}.`)].filter(Boolean).join(" ");
}

function render(view) {
  if (!$("qr").src) $("qr").src = `../${view.shared}/qr.svg`;
  $("projector").href = `../${view.shared}/qr.html`;
  setText($("link"), view.link);
  setText($("status"), summaryOf(view));
  view.seats.forEach(showSeat);
  $("without-seat").hidden = !view.unseated.length;
  if ($("unseated").children.length !== view.unseated.length) {
    $("unseated").replaceChildren(...view.unseated.map(({ id, state }) => element("li", {}, `${id ?? "No id"}: ${state}`)));
  }
}

for (;;) {
  try {
    render(await (await fetch("state")).json());
  } catch {
    setText($("status"), "The session cannot be reached. Trying again.");
  }
  await pause(1000);
}
