// The server designs each level and plays every throw, so this page knows none of the rules.
// Its address may name a server and a level: index.html?server=http://127.0.0.1:50051&level=3

/**
 * Canonical JSON leaves out zeros and empty lists, so those fields may be missing.
 * @typedef {{ row?: number, column?: number }} Square
 * @typedef {{ width: number, height: number, cells: string }} Board
 * @typedef {{ outcome: string, throws?: number, route?: string[], provenUnreachable?: boolean }} Solution
 * @typedef {{ verdict: string, steps?: { stop: Square, broken?: Square }[], solution?: Solution }} Hint
 * @typedef {{ number: number, board: Board, best: number, played: string[], now: Hint }} Game
 */

const query = new URLSearchParams(location.search);
const SERVER = query.get("server") ?? "http://127.0.0.1:50051";
const SIDE = 9;
const SPARE_THROWS = 10;
const WAYS = ["UP", "RIGHT", "DOWN", "LEFT"];

/** @type {Record<string, string>} */
const REFUSALS = {
  VERDICT_BLOCKED: "A block touches the stone on that side.",
  VERDICT_OFF_BOARD: "That throw would leave the ice.",
  VERDICT_OVER_LIMIT: "You are out of throws. Undo some.",
};

/** @type {Game | undefined} */
let game;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} text
 * @param {"" | "trouble" | "won"} mood
 */
function say(text, mood = "") {
  Object.assign(element("message"), { textContent: text, className: mood });
}

/**
 * @param {string} method
 * @param {object} request
 * @returns {Promise<any>}
 */
async function call(method, request) {
  const response = await fetch(`${SERVER}/curling.v1.SolverService/${method}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
    signal: AbortSignal.timeout(12_000),
  }).catch(() => {
    throw new Error(`The server at ${SERVER} is away. Start it with --cors-origin ${location.origin}, and try again.`);
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(`The server could not answer: ${body.message ?? response.status}.`);
  return body;
}

/**
 * @param {Pick<Game, "board" | "best">} level
 * @param {string[]} played
 * @returns {Promise<Hint>}
 */
function play({ board, best }, played) {
  return call("Hint", { board, played, options: { maxThrows: best + SPARE_THROWS, timeLimit: "1s" } });
}

/**
 * Slides the stone, and then shows the blocks that are left.
 * @param {Game} shown
 * @param {boolean} slides
 */
async function draw({ number, board, best, played, now }, slides) {
  const [steps, start] = [now.steps ?? [], board.cells.indexOf("2")];
  const { row = 0, column = 0 } = steps.at(-1)?.stop ?? { row: Math.floor(start / SIDE), column: start % SIDE };
  const stone = element("stone");
  const path = { translate: [stone.style.translate || "0 0", `${100 * column}% ${100 * row}%`] };
  stone.style.translate = path.translate[1];
  stone.hidden = false;
  if (slides && !matchMedia("(prefers-reduced-motion)").matches) {
    await stone.animate(path, { duration: 220, easing: "ease-out" }).finished;
  }

  const gone = steps.flatMap(({ broken }) => (broken ? [(broken.row ?? 0) * SIDE + (broken.column ?? 0)] : []));
  const squares = [...board.cells].map((cell, index) => {
    const className = cell === "3" ? "goal" : cell === "1" && !gone.includes(index) ? "block" : "";
    return Object.assign(document.createElement("div"), { className });
  });
  element("squares").replaceChildren(...squares);
  element("level").textContent = `level ${number}`;
  element("score").textContent = `Throws ${played.length}, best ${best}`;
  element("undo").toggleAttribute("disabled", played.length === 0);
  if (now.verdict === "VERDICT_WINS") {
    say(played.length === best ? "Perfect! No route is shorter." : `You made it. It can be done in ${best}.`, "won");
  } else {
    say(now.solution?.provenUnreachable ? "You can no longer win from here. Undo." : "");
  }
}

async function nextLevel() {
  const number = game ? game.number + 1 : Math.max(1, Math.floor(Number(query.get("level"))) || 1);
  const request = { seed: number, width: SIDE, height: SIDE, throws: Math.min(2 + number, 20), unique: true };
  const { board, solution } = await call("Generate", request);
  const level = { number, board, best: solution.throws };
  game = { ...level, played: [], now: await play(level, []) };
  await draw(game, false);
}

/** @param {(played: string[]) => string[]} change */
async function move(change) {
  if (!game) return nextLevel();
  const played = change(game.played);
  const now = await play(game, played);
  if (now.verdict in REFUSALS) return say(REFUSALS[now.verdict], "trouble");
  if (now.verdict !== "VERDICT_THROWS_AFTER_GOAL") await draw(Object.assign(game, { played, now }), true);
}

async function hint() {
  if (!game) return nextLevel();
  const { outcome, throws, route } = game.now.solution ?? {};
  const way = route?.[0].replace("DIRECTION_", "");
  if (way) {
    element(way).classList.add("suggested");
    say(`Throw ${way.toLowerCase()}. You can finish in ${throws} more.`);
  } else if (outcome) {
    say(outcome === "OUTCOME_NO_ROUTE" ? "No finish is left from here. Undo." : "This one is too hard to tell.");
  }
}

// Actions wait for each other, so quick key presses are all played, in order.
let queue = Promise.resolve();

/** @param {() => Promise<void>} action */
function enqueue(action) {
  const unmark = () => WAYS.forEach((way) => element(way).classList.remove("suggested"));
  queue = queue.then(unmark).then(action).catch((error) => say(error.message, "trouble"));
}

/**
 * @param {string} id
 * @param {string} key
 * @param {() => Promise<void>} action
 */
function bind(id, key, action) {
  element(id).addEventListener("click", () => enqueue(action));
  addEventListener("keydown", (event) => {
    if (event.key.toUpperCase() !== key || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    enqueue(action);
  });
}

element("rink").style.setProperty("--side", String(SIDE));
WAYS.forEach((way) => bind(way, `ARROW${way}`, () => move((played) => [...played, `DIRECTION_${way}`])));
bind("undo", "U", () => move((played) => played.slice(0, -1)));
bind("hint", "H", hint);
bind("next", "N", nextLevel);
enqueue(nextLevel);
