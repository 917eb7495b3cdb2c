// A desk: a chat beside a shared text. What the person is typing survives every update.

const $ = (id) => document.getElementById(id);
const element = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

$("desk").innerHTML = await (await fetch("desk.html")).text();

/** Returns the function that shows a desk's state. `act` sends a move to the lobby. */
export function deskOf(act) {
  let [desk, over] = [null, false];
  let base = { text: "", version: 0 }; // what the editor's text was changed from

  function load() {
    $("editor").value = desk.text;
    base = { text: $("editor").value, version: desk.version }; // a textarea has its own line ends
  }

  function refresh() {
    const changed = $("editor").value !== base.text;
    $("editor").readOnly = over || !desk.editable;
    $("behind").hidden = !changed || base.version === desk.version;
    $("save").hidden = $("discard").hidden = over || !desk.editable;
    $("save").disabled = $("discard").disabled = !changed;
    $("say").hidden = $("rating").hidden = $("finish").hidden = over;
  }

  async function move(action, text = "") {
    const rated = document.querySelector("#rating :checked");
    if (rated) rated.checked = false; // at once, so that a second move cannot carry it too
    const sent = await act({ id: desk.id, move: { action, text, version: base.version, rating: rated && Number(rated.value) } });
    if (!sent && rated && !document.querySelector("#rating :checked")) rated.checked = true;
    return sent;
  }

  $("say").onsubmit = async (event) => {
    event.preventDefault();
    const text = $("words").value;
    $("words").value = "";
    if (!(await move("say", text))) $("words").value ||= text;
  };
  $("editor").oninput = refresh;
  $("save").onclick = () => move("edit", $("editor").value);
  $("discard").onclick = () => (load(), refresh());
  $("finish").onclick = () => ($("editor").value === base.text || confirm("Finish without saving your changes?")) && move("finish");

  return (next, ended) => {
    $("desk").hidden = !next;
    document.body.classList.toggle("wide", Boolean(next));
    if (!next) return;
    const isNew = next.id !== desk?.id;
    [desk, over] = [next, ended || next.closed];
    if (isNew || [base.text, desk.text, desk.saved].includes($("editor").value)) load();
    $("title").textContent = `Task ${desk.number}: ${desk.title}`;
    $("advice").textContent = desk.advice;
    $("doing").textContent = desk.status;
    $("version").textContent = desk.version ? `version ${desk.version}` : "";
    $("private").replaceChildren(...desk.private.map((fact) => element("li", fact)));
    $("lines").replaceChildren(...desk.lines.map((line) => element("p", line.text, `text ${line.by}`)));
    $("lines").scrollTop = $("lines").scrollHeight;
    refresh();
  };
}
