// Builds elements. Strings become text nodes, so nothing that a message says is ever parsed as markup.

export const byId = (id) => document.getElementById(id);
export const figure = new Intl.NumberFormat("en").format;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Leaves those alone that have their value already, so that a screen reader hears of no change. */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}

/** Leaves an unchanged list alone, since replacing it would close it under the user's hand. */
export function setOptions(select, options) {
  const values = options.map(([value]) => value);
  if (String(values) === String([...select.options].map((option) => option.value))) return;
  const chosen = select.value;
  select.replaceChildren(...options.map(([value, label]) => html("option", { value }, label)));
  if (values.includes(chosen)) select.value = chosen;
}

/** A click is lost if its element is replaced between press and release, so a pane asks this before redrawing. */
export function pressSensor(element) {
  let pressed = false;
  element.addEventListener("pointerdown", () => (pressed = true));
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(() => (pressed = false)));
  return () => pressed;
}

/** Replaces a pane's content. The keyboard's focus stays on the same control, or else on its like in the new content. */
export function redraw(pane, ...children) {
  const controls = () => [...pane.querySelectorAll("button, select, input, a[href], [tabindex]")];
  const nameOf = (control) => control.ariaLabel ?? control.textContent;
  const focused = document.activeElement;
  const place = controls().indexOf(focused);
  pane.replaceChildren(...children);
  if (place < 0) return;
  const now = controls();
  const alike = now.filter((control) => nameOf(control) === nameOf(focused));
  const same = [focused, now[place]].find((control) => alike.includes(control)) ?? alike[0] ?? now[place];
  (same && !same.disabled ? same : pane).focus({ preventScroll: true });
}
