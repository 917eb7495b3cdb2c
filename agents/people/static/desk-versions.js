// The versions of a desk's draft. Their changes come with the desk, and each text is worked back from the latest.

import { counted, labelled, onPress } from "./desk-parts.js";
import { $, element, setText } from "./page.js";

/** The text with these changes of its version taken back. */
export function takenBack(text, changes) {
  const lines = text ? text.split("\n") : [];
  for (const change of [...changes].reverse()) {
    const oldLines = typeof change.old === "string" ? [change.old] : [];
    lines.splice(change.at, typeof change.new === "string" ? 1 : 0, ...oldLines);
  }
  return lines.join("\n");
}

/** The desk's versions, oldest first, each with its `text` and the changes in which it `undoes` the person's. */
export function versionsOf(desk) {
  const versions = [];
  let text = desk.text;
  for (const version of [...(desk.versions ?? [])].reverse()) {
    versions.unshift({ ...version, text, undoes: version.changes.filter((change) => change.undoes) });
    text = takenBack(text, version.changes);
  }
  return versions;
}

/** A paragraph for each line that went or came, under its heading. */
export function changedLines(changes) {
  const paragraphs = [];
  let heading = "";
  for (const change of changes.filter(isVisible)) {
    const isHeading = [change.old, change.new].includes(change.under);
    if (change.under !== heading && !isHeading) paragraphs.push(element("p", { className: "under" }, change.under));
    heading = change.under;
    if (change.old?.trim()) paragraphs.push(labelled("Removed", change.old, "old"));
    if (change.new?.trim()) paragraphs.push(labelled("Added", change.new, "new"));
  }
  return paragraphs;
}

/** Adds the versions that the list lacks, and leaves the others open or closed as they are. */
export function listVersions(versions, mayRestore, restore) {
  const list = $("versions");
  const listed = Number(list.firstElementChild?.dataset.version ?? 0);
  for (const version of versions) {
    if (version.number > listed) list.prepend(entryOf(version, restore));
  }
  for (const button of list.querySelectorAll("button")) {
    button.hidden = !mayRestore || list.firstElementChild.contains(button);
  }
  $("draft-history").hidden = !list.children.length;
  setText($("versions-label"), `Versions and what changed (${list.children.length})`);
}

function isVisible(change) {
  return Boolean(change.old?.trim() || change.new?.trim());
}

function entryOf(version, restore) {
  const changes = element("div", { className: "desk-changes" });
  const wholeText = disclosure(`The whole of version ${version.number}`, element("pre", {}, version.text));
  const button = element("button", {}, `Restore version ${version.number}`);
  onPress(button, () => restore(version));
  const entry = disclosure(summaryOf(version), changes, wholeText, button);
  entry.dataset.version = version.number;
  entry.addEventListener("toggle", () => changes.append(...changedLines(version.changes)), { once: true });
  return entry;
}

function disclosure(summary, ...content) {
  return element("details", {}, element("summary", {}, summary), ...content);
}

function summaryOf(version) {
  const opening = `Version ${version.number}, by ${version.by === "me" ? "you" : "the agent"}`;
  if (version.restores) return `${opening}: version ${version.restores} restored`;
  const lines = counted(version.changes.filter(isVisible).length, "line");
  const undone = version.undoes.length ? `, ${version.undoes.length} of them yours` : "";
  return `${opening}: ${lines} ${version.number === 1 ? "written" : "changed"}${undone}`;
}
