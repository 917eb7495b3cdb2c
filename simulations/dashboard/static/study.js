// Hosts the study's own panel, and hands it only what the scene knows.

import { byId, html, pressSensor, redraw, svg } from "./elements.js";
import { address, assess, bodies } from "./server.js";

export class Study {
  #panel;
  #state = {};
  #drawn;
  #drawing = false;

  constructor(scene, graph) {
    Object.assign(this, { scene, graph, pane: byId("study") });
    this.isPressed = pressSensor(this.pane);
  }

  async load() {
    try {
      this.#panel = await import(address("panel.js"));
      byId("study-title").textContent = this.#panel.title ?? "Study";
    } catch (error) {
      this.#show(this.#failure(error));
    }
    this.pane.hidden = false;
  }

  /** Back to whatever the panel shows by itself. */
  reset() {
    [this.#state, this.#drawn] = [{}, null];
  }

  /** Drawing takes a while, and until then the panel would show what the last viewer knew. */
  blank() {
    this.#show(null);
    this.graph.route = [];
  }

  async draw() {
    const { scene } = this;
    const { version, viewer } = scene;
    if (!this.#panel || this.#drawing || version === this.#drawn) return;
    [this.#drawing, this.#drawn] = [true, version];
    let [route, content] = [[], null];
    try {
      content = await this.#panel.draw(this.#view((steps) => (route = steps)));
    } catch (error) {
      content = this.#failure(error);
    }
    this.#drawing = false;
    if (viewer !== scene.viewer || this.isPressed()) {
      this.#drawn = null;
      return;
    }
    this.#show(content);
    this.graph.route = route;
  }

  #view(mark) {
    const { scene } = this;
    const { byKind, byRoot } = scene;
    return {
      html, svg, bodies, assess, mark,
      viewer: scene.seesAll ? null : scene.viewer,
      chosen: scene.chosen,
      state: this.#state,
      ofKind: (kind) => byKind.get(kind) ?? [],
      under: (root) => byRoot.get(root) ?? [],
      roleOf: (id) => scene.trace.nodes.get(id)?.role,
      open: (message) => scene.choose(message),
      update: (changes) => {
        Object.assign(this.#state, changes);
        scene.choose(null);
      },
    };
  }

  #show(content) {
    redraw(this.pane.lastElementChild, html("div", {}, content));
  }

  #failure(error) {
    return html("p", { class: "bad" }, `The study's panel failed here: ${error.message}`);
  }
}
