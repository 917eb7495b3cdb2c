// One colour for each role, kind of message and node state. Roles and kinds get theirs in order of appearance.

export const INK = "#1b2330";
export const QUIET = "#5d6778";

function palette(colours, fixed) {
  const given = new Map(Object.entries(fixed));
  let used = 0;
  return (name) => {
    if (!given.has(name)) given.set(name, colours[used++ % colours.length]);
    return given.get(name);
  };
}

export const roleColour = palette(["#e8962e", "#3b76d6", "#2a9d8f", "#b5609c", "#8a6d3b"], {
  model: "#7b57c9",
  guest: "#2a9d55",
  observer: "#6b7688",
});

// These are text too, so each has a contrast of 4.5 or more with the background of a chosen row.
const talkColour = palette(
  ["#086d94", "#915606", "#8a489b", "#b82773", "#6d43d0", "#09744c", "#b53c08", "#2450c4", "#5f6b08"],
  { failure: "#b82836" },
);

export const kindColour = ({ kind, topic }) => (topic.channel === "in" || kind === "failure" ? talkColour(kind) : QUIET);

/** The ring around a node. A node that is simply ready has none. */
export const STATE_COLOURS = new Map(Object.entries({
  starting: "#aab2c0", working: "#13a06b", waiting: "#d9a400", halted: "#c22f3d", down: "#c22f3d", gone: INK,
}));
