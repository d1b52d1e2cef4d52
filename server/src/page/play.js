// The game's view. Every action makes a new scene, which `showScene` then draws.

import { toCode } from "./board.js";
import { boardOf, chosenStage, levelAfter, nameOf, stageOf } from "./campaign.js";
import { find, part } from "./dom.js";
import { copy } from "./files.js";
import { advice, isLost, isWon, keep, mistakeIn, outlookAfter, resumed, thrown } from "./game.js";
import { arrowKey, letterOf, onSwipe } from "./gestures.js";
import { moved, present } from "./history.js";
import { showLink, writeLink } from "./link.js";
import { onLevelChosen, showPlace } from "./map.js";
import { bump } from "./motion.js";
import { keepPlace, keepResult, migrateProgress, resultOf } from "./progress.js";
import { DIRECTIONS, isNewcomer, showScene, welcome } from "./scene.js";
import { count, describeThrow, way, whereabouts } from "./words.js";

/** @import { Stage } from "./campaign.js" */
/** @import { Game } from "./game.js" */
/** @import { Link } from "./link.js" */
/** @import { Scene } from "./scene.js" */

/** Presses queue behind a throw that the server has yet to answer. After this long, the player is told so. */
const PATIENCE_MS = 800;

/** @type {Record<string, string>} */
const FAULTS = {
  VERDICT_BLOCKED: "a block touches the stone on that side.",
  VERDICT_OFF_BOARD: "the stone would slide off the edge.",
  VERDICT_OVER_LIMIT: "a game has at most 64 throws.",
};

/** @type {Scene} */
let scene = { news: "" };

/**
 * The change that is waiting for the server; there is at most one. Presses made meanwhile are queued in `presses`. A
 * change that opens another board has no queue, since those presses were meant for the old board.
 * @type {{ calls: AbortController, presses?: string[] } | undefined}
 */
let task;

/** The calls that judge the game as it stands. Any change to the game aborts them. */
let judging = new AbortController();

let isMigrated = false;

/** @param {Scene} next */
function show(next) {
  const { game } = next;
  const isNewGame = game !== scene.game;
  scene = next;
  showScene(scene);
  if (game && !task) showLink({ view: "play", level: game.level, board: game.board });
  if (!game || !isNewGame) return;
  judging.abort();
  judging = new AbortController();
  // The game can be played without a judgement, and Hint reports what goes wrong with one.
  judge(game, judging.signal).catch(() => {});
}

/**
 * Learns the board's best score, whether the game can still be won, and what went wrong if anything did.
 * @param {Game} game
 * @param {AbortSignal} signal
 */
async function judge(game, signal) {
  if (!resultOf(game.board).fewest) keepResult(game.board, { fewest: (await outlookAfter(game, 0, signal))?.throws });
  if (!isWon(game)) await outlookAfter(game, game.history.at, signal);
  showScene(scene);
  const isOverPar = isWon(game) && game.history.at > (resultOf(game.board).fewest ?? Infinity);
  if (!isOverPar && !isLost(game)) return;
  present(game.history).mistake ??= await mistakeIn(game, signal);
  showScene(scene);
}

/**
 * Makes a change that needs the server, in the place of any other that is waiting.
 * @param {(signal: AbortSignal) => Promise<Scene>} change
 * @param {string} failure What to say if the server refuses.
 * @param {string[]} [presses]
 */
async function begin(change, failure, presses) {
  task?.calls.abort();
  const own = { calls: new AbortController(), presses };
  task = own;
  const next = await change(own.calls.signal).catch(() => ({ game: scene.game, news: failure, isWarning: true }));
  if (task !== own) return;
  task = undefined;
  show(next);
  for (const button of own.presses ?? []) press(button);
}

/**
 * @param {string} name
 * @param {() => Promise<Stage>} findStage
 */
function open(name, findStage) {
  const change = async (/** @type {AbortSignal} */ signal) => {
    // The migration needs the server. If that refuses, the next opening tries again.
    if (!isMigrated) await migrateProgress();
    isMigrated = true;
    const game = await resumed(await findStage(), signal);
    signal.throwIfAborted();
    if (game.level && !game.isVisit) keepPlace(game.level);
    part("play").classList.toggle("is-newcomer", isNewcomer());
    // The next level is designed while this one is played. If that fails, opening it tries again.
    boardOf(levelAfter(game)).catch(() => {});
    return { game, news: welcome(game), spoken: `${nameOf(game)}. ${whereabouts(game.board, present(game.history).steps)}` };
  };
  begin(change, `The server could not open ${name}. Try again, or choose another level.`);
  show({ game: scene.game, news: `Opening ${name}…`, isOpening: true });
}

/** @param {Link} link */
export function openGame(link) {
  document.title = "Play – Curling";
  open(link.level ? `level ${link.level}` : "the board", () => stageOf(link));
}

/** @param {number} level */
function openLevel(level) {
  open(`level ${level}`, () => chosenStage(level));
}

/**
 * Keeps a game that the player has changed, and gives its scene.
 * @param {Game} game
 * @param {string} news
 * @param {string} spoken
 * @returns {Scene}
 */
function changed(game, news, spoken) {
  return { game, news, spoken, isUnsaved: !keep(game) };
}

/**
 * @param {Game} game
 * @param {string} direction
 */
function throwStone(game, direction) {
  const change = async (/** @type {AbortSignal} */ signal) => {
    const next = await thrown(game, direction, signal);
    if (typeof next !== "string") {
      const { at } = next.history;
      return changed(next, "", describeThrow(at, direction, present(next.history).steps[at - 1]));
    }
    bump(find("game", SVGSVGElement), direction);
    return { game, news: `You cannot throw ${way(direction)}: ${FAULTS[next]}`, isWarning: true };
  };
  begin(change, "The server would not take that throw. Try again.", []);
  const own = task;
  setTimeout(() => task === own && showWaiting(direction), PATIENCE_MS);
}

/** @param {string} direction */
function showWaiting(direction) {
  const behind = task?.presses?.length;
  const rest = behind ? `, and ${count(behind, "more move")} after it. Undo takes back the last.` : ". Undo cancels it.";
  show({ game: scene.game, news: `Your throw ${way(direction)} is waiting${rest}`, isWarning: true, waiting: direction });
}

/** @param {Game} game */
function offerAnotherTry(game) {
  show({ game, news: "Press R to play again, or Enter to go on." });
}

/**
 * @param {Game} game
 * @param {number} throws How far to go, forward or back.
 * @param {string} news
 */
function travel(game, throws, news) {
  const history = moved(game.history, throws);
  if (history.at !== game.history.at) show(changed({ ...game, history }, news, whereabouts(game.board, present(history).steps)));
}

/** @param {Game} game */
async function suggest(game) {
  show({ game, news: "Thinking…" });
  const found = await advice(game, judging.signal).catch(() => ({ words: "The server gave no hint. Try again.", button: undefined, arrow: undefined }));
  if (scene.game === game && !task) show({ game, news: found.words, suggested: found.button, arrow: found.arrow });
}

/**
 * What each button does.
 * @type {Record<string, (game: Game) => void>}
 */
const ACTIONS = {
  ...Object.fromEntries(DIRECTIONS.map((direction) => [direction, (game) => (isWon(game) ? offerAnotherTry(game) : throwStone(game, direction))])),
  undo: (game) => travel(game, -1, `Throw ${game.history.at} is taken back.`),
  redo: (game) => travel(game, 1, `Throw ${game.history.at + 1} is made again.`),
  restart: (game) => travel(game, -game.history.at, "The stone is back at the start."),
  hint: (game) => (isWon(game) ? offerAnotherTry(game) : suggest(game)),
  next: (game) => (game.isVisit || resultOf(game.board).record) && openLevel(levelAfter(game)),
};

/** @param {string} button */
function press(button) {
  if (task?.presses && scene.waiting && (button !== "undo" || task.presses.length)) {
    if (button === "undo" && DIRECTIONS.includes(task.presses[task.presses.length - 1])) task.presses.pop();
    else task.presses.push(button);
    showWaiting(scene.waiting);
  } else if (task && scene.waiting) {
    task.calls.abort();
    task = undefined;
    show({ game: scene.game, news: "The throw is cancelled." });
  } else if (task) {
    task.presses?.push(button);
  } else if (scene.game) {
    ACTIONS[button](scene.game);
  }
}

/**
 * The button that a key presses. Each button names its own keys.
 * @param {KeyboardEvent} event
 * @returns {string | undefined}
 */
function buttonOf(event) {
  const key = letterOf(event) ?? "";
  const isCommand = event.ctrlKey || event.metaKey;
  const name = isCommand ? `Control+${event.shiftKey ? "Shift+" : ""}${key}` : key;
  if (event.altKey || (event.target instanceof Element && event.target.matches("input, textarea"))) return undefined;
  // If a usable button or link has the focus, Enter presses that. Otherwise it goes to the next level after a win.
  const isOnControl = event.target instanceof Element && event.target.matches("a, button:not([aria-disabled=true])");
  if (event.key === "Enter") return !isOnControl && scene.game && isWon(scene.game) ? "next" : undefined;
  return arrowKey(event) ?? Object.keys(ACTIONS).find((id) => part(id).getAttribute("aria-keyshortcuts")?.split(" ").includes(name));
}

for (const button of Object.keys(ACTIONS)) part(button).onclick = () => press(button);
for (const area of ["game-rink", "news"]) onSwipe(part(area), press);
addEventListener("keydown", (event) => {
  const button = part("play").hidden ? undefined : buttonOf(event);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat || button === "undo" || button === "redo") press(button);
});

part("to-map").onclick = showPlace;
onLevelChosen((level) => {
  openLevel(level);
  part("stage").focus();
  scrollTo(0, 0);
});
part("share").onclick = () => {
  const link = writeLink({ view: "play", level: scene.game?.level, board: scene.game?.board });
  copy(new URL(link, location.href).href, "shared", "The link to this board is copied.");
};

// A game that is open in two tabs is one game.
addEventListener("storage", ({ key }) => {
  const { game } = scene;
  if (!game || scene.isOpening || !key?.endsWith(`game.${toCode(game.board)}`)) return showScene(scene);
  const change = async (/** @type {AbortSignal} */ signal) => ({ game: await resumed(game, signal), news: "This game went on in another tab." });
  begin(change, "The server could not follow this game from another tab.", task?.presses ?? []);
  show({ game, news: "Catching up with another tab…" });
});
