// A desk's shared draft: the editor, which never loses what the person typed, and the ways back to their own text.

import { counted, onPress, setEnabled } from "./desk-parts.js";
import { keepUnsent, newOnce } from "./desk-unsent.js";
import { changedLines, listVersions, takenBack, versionsOf } from "./desk-versions.js";
import { $, setText } from "./page.js";

/** Returns the function that shows a desk's draft. `edit(text, version, once)` resolves to whether it was sent. */
export function draftOf(edit) {
  let desk = null;
  let unsent = null;
  let mayEdit = false;
  let versions = [];
  let warnedOf = null;

  const isChanged = () => unsent.text !== unsent.base.text;

  function showText(text) {
    const editor = $("editor");
    if (editor.value === text) return;
    const { selectionStart, selectionEnd, scrollTop } = editor;
    editor.value = text;
    if (document.activeElement === editor) editor.setSelectionRange(selectionStart, selectionEnd);
    editor.scrollTop = scrollTop;
  }

  function loadTheLatest() {
    showText(desk.text);
    unsent.text = $("editor").value; // a textarea has its own line ends
    unsent.base = { text: unsent.text, version: desk.version };
    unsent.saving = null;
  }

  /** Once a save has become a version, only what was typed since then is unsaved. */
  function settleTheSave() {
    const saving = unsent.saving;
    if (!saving) return;
    const saved = versions.find((version) => version.by === "me" && version.number > saving.version);
    if (!saved && (desk.versions || desk.saved !== saving.text)) return;
    const version = saved?.text === saving.text ? saved.number : unsent.base.version;
    unsent.base = { text: saving.text, version };
    unsent.saving = null;
  }

  function warnOfUndoneChanges() {
    const undoing = versions.findLast((version) => version.undoes.length && !unsent.settled.includes(version.number));
    $("undone").hidden = !undoing || !mayEdit;
    if (undoing && undoing.number !== warnedOf?.number) {
      const lines = counted(undoing.undoes.length, "line");
      setText($("undone-text"), `The agent's version ${undoing.number} undid your changes in ${lines}.`);
      $("undone-lines").replaceChildren(...changedLines(undoing.undoes));
    }
    warnedOf = undoing;
  }

  function refresh() {
    const isBehind = mayEdit && isChanged() && unsent.base.version !== desk.version;
    const behind =
      `Version ${desk.version} was saved while you were editing. ` +
      `"Save my changes" adds yours to it. Where you both changed a line, yours stays.`;
    $("editor").readOnly = !mayEdit;
    $("editing").hidden = !mayEdit;
    $("behind").hidden = !isBehind;
    setText($("behind-text"), isBehind ? behind : "");
    setText($("unsaved"), isChanged() ? "Not saved yet. The agent cannot see these changes." : "");
    setText($("version"), desk.version ? `version ${desk.version}` : "");
    setEnabled($("save"), isChanged());
    setEnabled($("discard"), isChanged());
    warnOfUndoneChanges();
    listVersions(versions, mayEdit, restore);
    keepUnsent(unsent);
  }

  function save(version) {
    unsent.saving = { text: unsent.text, version: desk.version };
    keepUnsent(unsent);
    return edit(unsent.text, version, unsent.textOnce);
  }

  function settle(numbers) {
    unsent.settled.push(...numbers);
    refresh();
  }

  /** Saves a text that does not come from the editor, and so settles the warnings about the versions `numbers`. */
  async function goBack(text, version, once, numbers) {
    const task = unsent;
    unsent.saving = null;
    if ((await edit(text, version, once)) && task === unsent) settle(numbers);
  }

  function restore(version) {
    const later = versions.map(({ number }) => number).filter((number) => number > version.number);
    goBack(version.text, desk.version, `restore ${version.number}`, later);
  }

  $("editor").oninput = () => {
    unsent.text = $("editor").value;
    unsent.textOnce = newOnce();
    if (!isChanged()) loadTheLatest();
    refresh();
  };
  onPress($("save"), () => save(unsent.base.version));
  onPress($("overwrite"), () => save(desk.version));
  onPress($("discard"), () => {
    if (!confirm("Discard the changes that you have not saved?")) return;
    loadTheLatest();
    refresh();
  });
  onPress($("put-back"), () => {
    const { number, text, undoes } = warnedOf;
    $("draft-label").focus();
    goBack(takenBack(text, undoes), number, `put back ${number}`, [number]);
  });
  onPress($("let-stand"), () => {
    $("draft-label").focus();
    settle([warnedOf.number]);
  });

  return (nextDesk, nextUnsent, isOver) => {
    if (nextUnsent !== unsent) {
      $("versions").replaceChildren();
      $("editor").value = nextUnsent.text;
      warnedOf = null;
    }
    desk = nextDesk;
    unsent = nextUnsent;
    mayEdit = desk.editable && !isOver;
    versions = versionsOf(desk);
    settleTheSave();
    if (desk.closed || unsent.text === desk.text || !isChanged()) loadTheLatest();
    refresh();
  };
}
