// The dashboard's panel for the guessing game: each team's sums as they close on the target.

export const title = "Sums and targets";

const SEATS = ["#3b76d6", "#7fb0f0", "#1f4796", "#5bbccb", "#8f86d9", "#2a8c9d"];
const [TARGET, HIT, QUIET] = ["#c22f3d", "#0b7a53", "#5d6778"];
const FILLED_IN = "#dfe3ea";
const MOST_TILES = 24;

const total = (attempt) => attempt.guesses.reduce((sum, [, guess]) => sum + guess, 0);

/** For each referee, the conversations of its games so far. */
function teamsOf(view) {
  const teams = new Map();
  for (const { from, root } of view.ofKind("your_turn")) {
    if (view.roleOf(from) === "referee") teams.set(from, (teams.get(from) ?? new Set()).add(root));
  }
  const inOrder = [...teams].sort(([one], [other]) => one.localeCompare(other, "en", { numeric: true }));
  return inOrder.map(([referee, games]) => ({ referee, games: [...games] }));
}

/** The referee's notes have the target. A player has only the feedback that it was sent. */
async function gameOf(view, referee, root) {
  const said = view.under(root).filter((message) => message.from === referee);
  const over = said.some((message) => message.kind === "game_over");
  if (!view.viewer || view.viewer === referee) {
    const sums = await view.bodies(said.filter((message) => message.kind === "sum"));
    const attempts = sums.map(({ guesses, target }) => {
      const attempt = { guesses: guesses.map((guess, seat) => [seat + 1, guess]) };
      const off = total(attempt) - target;
      return { ...attempt, verdict: off < 0 ? "too low" : off ? "too high" : "right", amount: Math.abs(off) };
    });
    return { root, over, attempts, target: sums[0]?.target };
  }
  const told = await view.bodies(said.filter((message) => ["your_turn", "game_over"].includes(message.kind)));
  const attempts = told.filter((body) => body.feedback && !body.problem).map(({ feedback }) => (
    { ...feedback, guesses: Object.entries(feedback.guesses).map(([seat, guess]) => [Number(seat), guess]) }
  ));
  return { root, over, attempts, players: told.find((body) => body.rules)?.rules.players, target: told.at(-1)?.target };
}

/** Adds to each attempt the seats whose number was not their player's choice. Only the feedback has them. */
async function withFallbacks(view, referee, game) {
  const told = view.under(game.root).filter(({ from, kind }) => from === referee && ["your_turn", "game_over"].includes(kind));
  const attempts = game.attempts.map((attempt) => ({ ...attempt, filledIn: new Set() }));
  for (const { attempt, feedback } of await view.bodies(told)) {
    const about = attempt ? attempts[attempt - 2] : attempts.at(-1); // a turn tells of the attempt before it
    for (const seat of Object.keys(feedback?.fallbacks ?? {})) about?.filledIn.add(Number(seat));
  }
  return { ...game, attempts };
}

/** A game that has just begun has nothing to show, so the one before it stays until the first sum. */
async function latestOf(view, { referee, games }) {
  const game = await gameOf(view, referee, games.at(-1));
  return game.attempts.length || games.length < 2 ? game : gameOf(view, referee, games.at(-2));
}

/** A player who is not shown every guess does not know the sum. */
function inWords(attempt, players) {
  const terms = attempt.guesses.map(([seat, guess]) => (attempt.filledIn.has(seat) ? `(${guess})` : guess)).join(" + ");
  return attempt.guesses.length < players ? `${terms} + ?` : `${terms} = ${total(attempt)}`;
}

function standing({ attempts, over }) {
  if (attempts.at(-1)?.verdict === "right") return { label: `solved in ${attempts.length}`, tone: "good" };
  return over ? { label: "not solved", tone: "bad" } : { label: `attempt ${attempts.length + 1}`, tone: "warn" };
}

/** A bar for each attempt, stacked by seat. */
function chart({ svg }, { attempts, target }) {
  const [width, height, floor] = [380, 200, 180];
  const sums = attempts.map(total);
  const scale = (floor - 18) / Math.max(...sums, (target ?? 0) * 1.15, 1);
  const step = (width - 68) / Math.max(attempts.length, 8);
  const label = (x, y, fill, text, more) => svg("text", { x, y, fill, "text-anchor": "middle", ...more }, String(text));
  const halo = { stroke: "white", "stroke-width": 4, "paint-order": "stroke" };
  const bars = attempts.map(({ guesses, verdict, filledIn }, at) => {
    let top = floor;
    const x = (at + 0.5) * step;
    const parts = guesses.map(([seat, guess]) => {
      const tall = Math.max(guess, 0) * scale;
      top -= tall;
      const shape = { x: x - step * 0.38, y: top, width: step * 0.76, height: tall };
      const isOwn = !filledIn.has(seat);
      const shade = (seat - 1) % SEATS.length;
      const tip = svg("title", {}, `Seat ${seat}: ${guess}${isOwn ? "" : ", filled in"}`);
      return [
        svg("rect", { ...shape, fill: isOwn ? SEATS[shade] : FILLED_IN, stroke: "white" }, tip),
        tall > 13 && step > 22 && label(x, top + tall / 2 + 4, shade % 2 || !isOwn ? "#1b2330" : "white", guess),
      ];
    });
    const named = step > 13 || at % Math.ceil(20 / step) === 0;
    return [parts, named && [label(x, top - 4, verdict === "right" ? HIT : "#1b2330", sums[at], halo), label(x, floor + 14, QUIET, at + 1)]];
  });
  const y = floor - target * scale;
  return svg(
    "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Sums: ${sums.join(", ")}` },
    svg("line", { x1: 0, x2: width - 68, y1: floor, y2: floor, stroke: "#c5ccd8" }),
    target != null && [
      svg("line", { x1: 0, x2: width - 68, y1: y, y2: y, stroke: TARGET, "stroke-width": 1.5, "stroke-dasharray": "5 3" }),
      svg("text", { class: "target", x: width - 64, y: y + 4, fill: TARGET, "font-weight": 600 }, `target ${target}`),
    ],
    bars,
    svg("text", { x: width - 64, y: floor + 14, fill: QUIET }, "attempt"),
  );
}

/** The distance from the target, attempt by attempt. */
function sparkline({ svg }, { attempts, target }) {
  const offs = target == null ? [] : attempts.map((attempt) => total(attempt) - target);
  const [reach, step] = [Math.max(...offs.map(Math.abs), 1), 92 / Math.max(offs.length - 1, 6)];
  const points = offs.map((off, at) => [4 + at * step, 16 - (12 * off) / reach]);
  const [cx, cy] = points.at(-1) ?? [];
  return svg(
    "svg", { viewBox: "0 0 100 32", "aria-hidden": true },
    svg("line", { x1: 0, x2: 100, y1: 16, y2: 16, stroke: TARGET, "stroke-dasharray": "3 2", "stroke-width": 0.7 }),
    svg("polyline", { points: points.join(" "), fill: "none", stroke: SEATS[0], "stroke-width": 1.5 }),
    points.length > 0 && svg("circle", { cx, cy, r: 3, fill: offs.at(-1) ? SEATS[0] : HIT }),
  );
}

function picker(view, { referee, games }, game) {
  const { html } = view;
  const [at, { label, tone }] = [games.indexOf(game.root), standing(game)];
  const step = (sign, name, to) => html(
    "button", { "aria-label": name, disabled: !(to in games), onclick: () => view.update({ referee, root: games[to] }) }, sign,
  );
  return html(
    "div", { class: "row" },
    html("span", { class: "lead" }, game.root),
    html("span", { class: "grows" }, html("span", { class: `chip ${tone}` }, label)),
    view.state.root != null && html("button", { onclick: () => view.update({ root: null }) }, "Latest"),
    step("‹", "Previous game", at - 1),
    step("›", "Next game", at + 1),
  );
}

export async function draw(view) {
  const { html, state } = view;
  const teams = teamsOf(view);
  if (!teams.length) return html("p", { class: "quiet" }, "No game yet.");
  const team = teams.find(({ games }) => games.includes(view.chosen?.root))
    ?? teams.find(({ referee }) => referee === state.referee) ?? teams[0];
  const root = [view.chosen?.root, state.root].find((wanted) => team.games.includes(wanted));
  const tiled = teams.length > 1 ? teams.slice(0, MOST_TILES) : [];
  const [game, ...latest] = await Promise.all([
    (root ? gameOf(view, team.referee, root) : latestOf(view, team)).then((found) => withFallbacks(view, team.referee, found)),
    ...tiled.map((other) => latestOf(view, other)),
  ]);
  const last = game.attempts.at(-1);
  const tile = ({ referee }, at) => html(
    "button", { "aria-pressed": String(referee === team.referee), onclick: () => view.update({ referee, root: null }) },
    html("b", {}, latest[at].root), sparkline(view, latest[at]),
    html("span", { class: standing(latest[at]).tone }, standing(latest[at]).label),
  );
  return [
    picker(view, team, game),
    chart(view, game),
    last && html("p", {}, `${inWords(last, game.players)}: `,
      html("b", {}, last.verdict), last.amount ? ` by ${last.amount}` : ""),
    game.attempts.some(({ filledIn }) => filledIn.size)
      && html("p", { class: "quiet" }, "A number in grey or in brackets was filled in for a player who gave none."),
    view.viewer && view.viewer !== team.referee
      && html("p", { class: "quiet" }, `${view.viewer} is not told the target while it plays. The bars hold only the guesses that it is shown.`),
    tiled.length > 0 && [html("h3", {}, "Each team's latest game"), html("div", { class: "tiles" }, tiled.map(tile))],
    teams.length > MOST_TILES && html("p", { class: "quiet" }, `Open a message to see one of the other ${teams.length - MOST_TILES} teams.`),
  ];
}
