// The small parts that a desk is built from.

import { element } from "./page.js";

/** A paragraph with a label ahead of it that only a screen reader says. */
export function labelled(label, text, className) {
  const spoken = label ? [element("span", { className: "unseen" }, `${label}: `)] : [];
  return element("p", { className }, ...spoken, text);
}

/** A button that is really disabled would drop the keyboard's focus. */
export function setEnabled(button, isEnabled) {
  button.setAttribute("aria-disabled", String(!isEnabled));
}

/** Calls `action` when the button is pressed while it is enabled, and not for the second click of two. */
export function onPress(button, action) {
  button.onclick = (event) => {
    if (event.detail < 2 && button.getAttribute("aria-disabled") !== "true") action();
  };
}

export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
