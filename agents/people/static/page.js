// What the lobby's pages share. Text is only ever set as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Setting the same text again would make a screen reader repeat it, and would clear a selection. */
export function setText(node, text) {
  if (node.textContent !== (text ?? "")) node.textContent = text ?? "";
}

export function clock(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Resolves to the lobby's reply, which has `error` if the action was refused or did not arrive. */
export async function post(action) {
  try {
    return await (await fetch("act", { method: "POST", body: JSON.stringify(action) })).json();
  } catch {
    return { error: "That was not sent. Try again." };
  }
}

/** Keeps a value through a reload. A browser may forbid that, and then it is not kept. */
export function keep(key, value) {
  try {
    localStorage.setItem(`${location.pathname} ${key}`, JSON.stringify(value));
  } catch {}
}

export function kept(key) {
  try {
    return JSON.parse(localStorage.getItem(`${location.pathname} ${key}`));
  } catch {
    return null;
  }
}
