// The content of a large run's page: a group, a node with its messages, or the nodes that a search found.

import { figure, html } from "./elements.js";
import { ring } from "./group_ring.js";

const MOST_LINKS_LISTED = 10;

const hashOf = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value != null))}`;
const link = (place, text, attributes = {}) => html("a", { href: hashOf(place), ...attributes }, text);
const nodeLink = (node) => link({ node }, node);
const groupName = (id) => (id ? `Group ${id}` : "All nodes");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const tally = (pairs) => pairs.map(([name, count]) => `${figure(count)} ${name}`).join(", ");
const heading = (text) => html("h2", { tabindex: -1 }, text);
const sides = (left, right) => html("div", { class: "sides" }, html("div", {}, left), html("div", {}, right));
const nodeDot = ({ id, role }) => ({ id, role, size: 1, href: hashOf({ node: id }) });
const clock = (time) => new Date(time * 1000).toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 2 });

/** Links to the groups above what is shown. */
export const trail = (path) => path.length > 0 && html(
  "nav", { "aria-label": "Groups above this" }, path.map((group) => [link({ group }, groupName(group)), " › "]),
);

/** A column is a heading, a function from a row to its cell, and perhaps a class. */
function table(name, columns, rows) {
  const cell = (value) => (typeof value === "number" ? figure(value) : value);
  return html("div", { class: "wide", role: "region", "aria-label": name, tabindex: 0 }, html(
    "table", {},
    html("tr", {}, columns.map(([title, , look]) => html("th", { class: look }, title))),
    rows.map((row) => html("tr", {}, columns.map(([, read, look]) => html("td", { class: look }, cell(read(row)))))),
  ));
}

const nodeTable = (name, rows) => table(name, [
  ["Node", (row) => nodeLink(row.id)],
  ["Role", (row) => row.role],
  ["Group", (row) => row.group],
  ["Status", (row) => row.status],
  ["Neighbours", (row) => row.neighbours, "number"],
  ["Messages", (row) => row.messages, "number"],
  ["Last sent or noted", (row) => row.latest, "words"],
], rows);

const partTable = (parts) => table("Groups", [
  ["Group", (part) => link({ group: part.id }, part.id, { "aria-label": groupName(part.id) })],
  ["Nodes", (part) => part.size, "number"],
  ["Roles", (part) => tally(part.roles), "words"],
  ["Edges inside", (part) => part.edges[0], "number"],
  ["Edges leaving", (part) => part.edges[1], "number"],
  ["Messages inside", (part) => part.messages[0], "number"],
  ["Messages in and out", (part) => part.messages[1], "number"],
], parts);

const linkTable = (links) => table("Busiest links", [
  ["Between", ([one, other]) => `${one} and ${other}`],
  ["Edges", (row) => row[2], "number"],
  ["Messages", (row) => row[3], "number"],
], links.slice(0, MOST_LINKS_LISTED));

export function groupView({ id, path, size, roles, edges, messages, parts, members, links, allLinks, kinds }) {
  const partDot = (part) => ({ id: part.id, role: part.roles[0][0], size: part.size, href: hashOf({ group: part.id }) });
  const some = links.length < allLinks ? ` The busiest ${links.length} of ${figure(allLinks)} links are drawn.` : "";
  const caption = `Each dot is a ${parts.length ? "group, in the colour of its commonest role" : "node"}. A thicker line has carried more messages.${some}`;
  const outside = id ? ` ${counted(edges[1], "edge")} and ${counted(messages[1], "message")} cross its border.` : "";
  return [
    trail(path.slice(0, -1)),
    heading(groupName(id)),
    html("p", { id: "totals" }, `${counted(size, "node")} (${tally(roles)}), with ${counted(edges[0], "edge")} and ${counted(messages[0], "message")} between them.${outside}`),
    kinds.length > 0 && html("p", { class: "quiet" }, `Messages and notes by kind: ${tally(kinds)}.`),
    sides(
      ring([...parts.map(partDot), ...members.map(nodeDot)], links.map(([one, other, , sent]) => [one, other, sent]), caption),
      [
        parts.length ? [html("h3", {}, "Groups"), partTable(parts)] : [html("h3", {}, "Members"), nodeTable("Members", members)],
        links.length > 0 && [html("h3", {}, "Busiest links"), linkTable(links)],
      ],
    ),
  ];
}

/** `key` is the list's name, and its part of the address. */
function pager(key, total, pageLength, place) {
  if (total <= pageLength) return null;
  const first = Number(place[key] ?? 0);
  const last = Math.floor((total - 1) / pageLength) * pageLength;
  const step = (text, to) => to !== first && link({ ...place, message: null, [key]: to }, text, { "aria-label": `${text} ${key}` });
  return html(
    "p", { class: "pager" }, html("span", {}, `${figure(first + 1)} to ${figure(Math.min(first + pageLength, total))} of ${figure(total)}`),
    step("First", 0), step("Previous", Math.max(first - pageLength, 0)), step("Next", Math.min(first + pageLength, last)), step("Last", last),
  );
}

function opened({ kind, from, to, conversation, cause, body, cut }, place) {
  return html(
    "div", { id: "opened", class: "card", role: "region", "aria-label": "The opened message", tabindex: -1 },
    html("div", { class: "row" }, html("h3", { class: "grows" }, "Message"), link({ ...place, message: null }, "Close", { id: "close" })),
    html("p", {}, html("b", {}, kind), ` ${from} → ${to ?? "log"}`, conversation && `, in conversation ${conversation}`),
    cause && html("p", {}, "Caused by ", link({ node: cause.to, message: cause.place }, `${cause.kind} from ${cause.from}`), `: ${cause.gist}`),
    html("pre", {}, body, cut > 0 && `\n… ${figure(cut)} more characters are in trace.jsonl`),
  );
}

export function nodeView(node, message, place) {
  const { id, role, status, path, neighbours, messages, neighbourRows, messageRows, pageLength } = node;
  const open = (row) => link({ ...place, message: row.place }, row.kind, { id: `message-${row.place}`, "aria-current": row.place === message?.place });
  const messageTable = table("Messages", [
    ["Time", (row) => clock(row.time)],
    ["From and to", (row) => `${row.from} → ${row.to ?? "log"}`],
    ["Kind", open],
    ["Content", (row) => row.gist, "words"],
  ], messageRows);
  const dots = [{ ...nodeDot(node), central: true }, ...neighbourRows.map(nodeDot)];
  return [
    trail(path),
    heading(`Node ${id}`),
    html("p", { id: "totals" }, `Role: ${role}. Last status: ${status ?? "none yet"}. ${counted(neighbours, "neighbour")}, and ${counted(messages, "message")} sent, received or noted.`),
    sides(
      ring(dots, neighbourRows.map((row) => [id, row.id, 1]), `${id} in the middle of the neighbours that are listed.`),
      [
        html("h3", {}, "Neighbours"), pager("neighbours", neighbours, pageLength, place), nodeTable("Neighbours", neighbourRows),
        message && opened(message, place),
        html("h3", {}, "Messages"), pager("messages", messages, pageLength, place), messageTable,
      ],
    ),
  ];
}

export function matchesView({ count, rows }, text) {
  return [
    trail([""]),
    heading(`${counted(count, "node")} with “${text}” in the id`),
    rows.length < count && html("p", { class: "quiet" }, `These are the first ${rows.length}. Type more of the id to narrow them.`),
    rows.length > 0 && nodeTable("Matches", rows),
  ];
}
