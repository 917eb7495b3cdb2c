// The topic tree, with each branch's total and rate.

import { byId, figure, html, redraw, setText } from "./elements.js";

const CHANNELS = ["in", "log", "control", "status"];
const { compare } = new Intl.Collator("en", { numeric: true });
const byName = (one, other) => compare(one.level, other.level);
const byChannel = (one, other) => CHANNELS.indexOf(one.level) - CHANNELS.indexOf(other.level);

export class Topics {
  #open = new Set(["", "in"]);
  #chosen = "";
  #rows = new Map();
  #drawn;

  /** `picked` is called with a branch's path below the run, which is empty for the root. */
  constructor(scene, picked) {
    Object.assign(this, { scene, picked });
  }

  choose(path) {
    this.#chosen = path;
    this.picked(path);
    this.draw();
  }

  draw() {
    const { scene } = this;
    const key = String([scene.version, Math.floor(scene.time * 2), this.#chosen, [...this.#open]]);
    if (key === this.#drawn) return;
    this.#drawn = key;
    const root = this.#tree();
    const rows = [];
    const list = (branch, depth) => {
      rows.push(this.#row(branch, depth, root.rate));
      const order = depth ? byName : byChannel;
      for (const child of [...branch.children.values()].sort(order)) list(child, depth + 1);
    };
    list(root, 0);
    const pane = byId("topics");
    if (rows.length !== pane.children.length || rows.some((row, at) => row !== pane.children[at])) redraw(pane, ...rows);
  }

  /** Only as deep as it is unfolded. */
  #tree() {
    const sprout = (level, path, folds) => ({ level, path, folds, total: 0, rate: 0, children: new Map() });
    const root = sprout(`sociobus/${this.scene.trace.run.id}`, "", true);
    const rates = this.scene.rates();
    for (const [topic, count] of this.scene.counts) {
      const levels = topic.path.split("/");
      for (let branch = root, depth = 0; ; branch = branch.children.get(levels[depth++])) {
        branch.total += count;
        branch.rate += rates.get(topic) ?? 0;
        if (!branch.folds || !this.#open.has(branch.path)) break;
        if (branch.children.has(levels[depth])) continue;
        const path = levels.slice(0, depth + 1).join("/");
        branch.children.set(levels[depth], sprout(levels[depth], path, depth + 1 < levels.length));
      }
    }
    return root;
  }

  #row({ level, path, folds, total, rate }, depth, wholeRate) {
    if (!this.#rows.has(path)) {
      const fold = () => {
        if (!this.#open.delete(path)) this.#open.add(path);
        this.draw();
      };
      this.#rows.set(path, html(
        "div", { "data-topic": path, style: { paddingLeft: `${6 + depth * 12}px` } },
        html("button", { class: "fold", onclick: fold, disabled: !folds, "aria-label": `Unfold ${level}` }),
        html("button", { class: "level", onclick: () => this.choose(path === this.#chosen ? "" : path) }),
        html("span", { class: "number total" }),
        html("span", { class: "number rate" }),
      ));
    }
    const row = this.#rows.get(path);
    const perSecond = rate ? (rate < 100 ? rate.toFixed(1) : figure(Math.round(rate))) : "";
    const texts = [folds ? (this.#open.has(path) ? "▾" : "▸") : "", level, figure(total), perSecond];
    texts.forEach((text, at) => setText(row.children[at], text));
    const isChosen = path !== "" && path === this.#chosen;
    row.classList.toggle("chosen", isChosen);
    row.children[0].ariaExpanded = folds ? String(this.#open.has(path)) : null;
    row.children[1].ariaPressed = String(isChosen);
    row.style.background = rate ? `linear-gradient(to left, #dce8fb ${(40 * rate) / wholeRate}%, transparent 0)` : "";
    return row;
  }
}
