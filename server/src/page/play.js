// The game. `Generate` designs its levels, and `Hint` plays every throw, so it needs no rules of its own.

import { Refusal, generate, hint } from "./api.js";
import { toCode } from "./board.js";
import { find, offer, part, say } from "./dom.js";
import { draw } from "./drawing.js";
import { arrowKey, onSwipe } from "./gestures.js";
import { showLink } from "./link.js";
import { keepLevel, keepThrows, keptLevels, keptThrows } from "./storage.js";
import { count, describeBoard, describeThrow, way } from "./words.js";

/** @import { Hint, Solution } from "./api.js" */
/** @import { Board } from "./board.js" */
/** @import { Link } from "./link.js" */

/**
 * `level` is absent for a board of the user's own. `best` answers the first position, and `now` the present one.
 * @typedef {{ level?: number, board: Board, best?: Solution, played: string[], now: Hint }} Game
 */

const DIRECTIONS = ["DIRECTION_UP", "DIRECTION_RIGHT", "DIRECTION_DOWN", "DIRECTION_LEFT"];

/** Each level is a bit harder than the last, up to this many bits. */
const MAX_BITS = 20;

/** @type {Record<string, string>} */
const FAULTS = {
  VERDICT_BLOCKED: "a block touches the stone on that side.",
  VERDICT_OFF_BOARD: "the stone would slide off the edge.",
  VERDICT_OVER_LIMIT: "a game has at most 64 throws.",
};

const svg = find("game", SVGSVGElement);
const levels = find("levels", HTMLSelectElement);

/** @type {Game | undefined} */
let game;

/** @type {(() => Promise<void>)[]} */
const actions = [];

/** @param {Link} link */
export function openGame({ level, board }) {
  enqueue(() => load(level ?? (board ? undefined : 1), board));
}

/**
 * Actions wait their turn, so none is lost while the server is slow. If one is refused, so are those behind it.
 * @param {() => Promise<void>} action
 */
async function enqueue(action) {
  if (actions.push(action) > 1) return;
  try {
    for (; actions.length; actions.shift()) await actions[0]();
  } catch (error) {
    actions.length = 0;
    tell(error instanceof Refusal ? error.message : "The server's answer made no sense. Please try again.", true);
  }
}

/**
 * Queues an action on the game, as it stands when the action's turn comes.
 * @param {(game: Game) => Promise<void>} action
 */
function act(action) {
  enqueue(async () => game && action(game));
}

/**
 * @param {number | undefined} level
 * @param {Board} [given]
 */
async function load(level, given) {
  const kept = level ? keptLevels().get(level) : undefined;
  const board = given ?? kept ?? (await design(level ?? 1));
  if (level && !kept) keepLevel(level, board);
  const first = await hint(board, []);
  let played = keptThrows(board);
  let now = played.length ? await hint(board, played) : first;
  if ((now.steps ?? []).length !== played.length) {
    played = [];
    now = first;
  }
  const bits = first.solution?.difficulty;
  const rating = bits === undefined ? "" : `This board's difficulty is ${bits.toFixed(1)} bits. The rules are below.`;
  show({ level, board, best: first.solution, played, now }, rating);
}

/**
 * @param {number} level
 * @returns {Promise<Board>}
 */
function design(level) {
  const difficulty = Math.min(level, MAX_BITS);
  const [width, height] = difficulty <= 14 ? [7, 9] : [9, 11];
  return generate({ seed: level, width, height, throws: difficulty + 2, difficulty });
}

/** @param {string} direction */
function throwStone(direction) {
  act(async (game) => {
    if (isWon(game)) return;
    const played = [...game.played, direction];
    const now = await hint(game.board, played);
    const step = now.steps?.[played.length - 1];
    if (step) show({ ...game, played, now }, describeThrow(played.length, direction, step));
    else show(game, `You cannot throw ${way(direction)}: ${FAULTS[now.verdict]}`);
  });
}

/**
 * @param {Game} game
 * @param {number} throws The throws to keep.
 * @param {string} news
 */
async function takeBack(game, throws, news) {
  if (!game.played.length) return;
  const played = game.played.slice(0, throws);
  show({ ...game, played, now: await hint(game.board, played) }, news);
}

/** @param {Game} game */
async function suggest(game) {
  const [next, ...rest] = game.now.solution?.route ?? [];
  if (!next) return show(game, game.now.solution?.outcome === "OUTCOME_UNDECIDED" ? "The server found no hint in time." : "");
  const total = game.played.length + 1 + rest.length;
  const best = game.best?.throws ?? total;
  const caveat = total > best ? ` That way wins in ${total}. The best score, ${best}, needs an Undo.` : "";
  show(game, `Hint: ${way(next)}.${caveat}`);
  part(next).classList.add("suggested");
}

/** @param {Game} finished */
async function nextLevel(finished) {
  if (!isWon(finished)) return;
  const level = (finished.level ?? 0) + 1;
  // The next level starts afresh, so it is not yet won, and a second tap cannot skip it.
  const board = keptLevels().get(level);
  if (board) keepThrows(board, []);
  await load(level);
}

/**
 * @param {Game} game
 * @returns {boolean}
 */
function isWon(game) {
  return game.now.verdict === "VERDICT_WINS";
}

/**
 * @param {Game} next
 * @param {string} news
 */
function show(next, news) {
  const { level, board, best, played, now } = next;
  if (game?.board !== board) svg.replaceChildren();
  draw(svg, board, now.steps ?? []);
  game = next;
  svg.setAttribute("aria-label", describeBoard(board, now.steps ?? []));
  keepThrows(board, played);
  showLink({ view: "play", level, board });
  listLevels(next);
  say("score", `Throws ${played.length}${best?.throws ? `, best ${best.throws}` : ""}`);
  for (const direction of DIRECTIONS) {
    offer(direction, !isWon(next));
    part(direction).classList.remove("suggested");
  }
  offer("undo", played.length > 0);
  offer("restart", played.length > 0);
  offer("hint", !isWon(next));
  offer("next", isWon(next));

  if (isWon(next)) {
    const isPerfect = played.length <= (best?.throws ?? Infinity);
    const shortfall = `You won in ${played.length}, but ${count(best?.throws ?? 0, "throw")} can do it.`;
    tell(`${news} ${isPerfect ? "Perfect!" : shortfall}`, false);
  } else if (now.solution?.outcome === "OUTCOME_NO_ROUTE") {
    tell(`${news} ${played.length ? "You can no longer win. Undo, or start again." : "This board cannot be won."}`, true);
  } else {
    tell(news, false);
  }
}

/**
 * Offers every level up to the highest that has been opened.
 * @param {Game} game
 */
function listLevels({ level, board }) {
  const kept = keptLevels();
  const length = Math.max(1, ...kept.keys());
  const options = Array.from({ length }, (_, index) => new Option(`Level ${index + 1}`, String(index + 1)));
  const own = level && kept.get(level);
  const isOwn = own && toCode(own) === toCode(board);
  levels.replaceChildren(...(isOwn ? [] : [new Option(level ? `Level ${level}, from a link` : "Your board", "")]), ...options);
  levels.value = isOwn ? String(level) : "";
}

/**
 * @param {string} news
 * @param {boolean} isWarning
 */
function tell(news, isWarning) {
  say("news", news.trim());
  part("news").classList.toggle("warning", isWarning);
}

for (const direction of DIRECTIONS) part(direction).onclick = () => throwStone(direction);
onSwipe(svg, throwStone);
addEventListener("keydown", (event) => {
  const direction = part("play").hidden ? undefined : arrowKey(event);
  if (direction && !event.repeat) throwStone(direction);
});
part("undo").onclick = () => act((game) => takeBack(game, game.played.length - 1, `Throw ${game.played.length} is taken back.`));
part("restart").onclick = () => act((game) => takeBack(game, 0, "The stone is back at the start."));
part("hint").onclick = () => act(suggest);
part("next").onclick = () => act(nextLevel);
levels.onchange = () => levels.value && openGame({ view: "play", level: Number(levels.value) });
