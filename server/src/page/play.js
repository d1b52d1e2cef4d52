// The game's view. Every action makes a new scene, which `showScene` then draws.

import { toCode } from "./board.js";
import { boardOf, nameOf, stageOf } from "./campaign.js";
import { find, part } from "./dom.js";
import { copy } from "./files.js";
import { advice, isLost, isWon, mistakeIn, outlookAfter, resumed } from "./game.js";
import { arrowKey, letterOf, onSwipe } from "./gestures.js";
import { present } from "./history.js";
import { showLink, writeLink } from "./link.js";
import { showPlace, showStage } from "./map.js";
import { bump } from "./motion.js";
import { ANOTHER_TRY, MoveQueue } from "./moves.js";
import { keepResult, keptPlace, migrateProgress, resultOf } from "./progress.js";
import { DIRECTIONS, showScene, welcome } from "./scene.js";
import { whereabouts } from "./words.js";

/** @import { Board } from "./board.js" */
/** @import { Game } from "./game.js" */
/** @import { Scene } from "./scene.js" */

const BUTTONS = [...DIRECTIONS, "undo", "redo", "restart", "hint", "next"];

/** @type {Scene} */
let scene = { news: "" };

/**
 * The queue of each game that has been opened, by its board's code. It goes on when another game is opened.
 * @type {Map<string, MoveQueue>}
 */
const queues = new Map();

/** Hint or Next, if one of them was pressed behind the open game's moves. */
let afterMoves = "";

/**
 * The stage that is open, or the one that is being opened, by these calls.
 * @type {{ link: { level?: number, board?: Board }, calls: AbortController }}
 */
let opening = { link: {}, calls: new AbortController() };

/** The calls that judge the game as it stands. Any change to the game aborts them. */
let judging = new AbortController();

let isMigrated = false;

/** @returns {MoveQueue | undefined} The queue of the game that is shown, even while another is being opened. */
function shownQueue() {
  return scene.game && queues.get(toCode(scene.game.board));
}

/** @param {Scene} next */
function show(next) {
  const { game } = next;
  const isNewGame = game !== scene.game;
  scene = next;
  showScene(scene);
  if (next.refused) bump(find("game", SVGSVGElement), next.refused);
  if (game && !next.isOpening) showLink({ view: "play", level: game.level, board: game.board });
  if (!game || !isNewGame) return;
  // Enter presses whatever has the focus, and after a win it must go on.
  if (isWon(game)) part("next").focus({ preventScroll: true });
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

/** @param {{ level?: number, board?: Board }} link */
export async function openGame(link) {
  const name = link.level ? `level ${link.level}` : "the board";
  const left = shownQueue();
  const reassurance = left?.moves.length ? ` Your waiting moves for ${nameOf(left.game).toLowerCase()} still count.` : "";
  opening.calls.abort();
  opening = { link, calls: new AbortController() };
  const { signal } = opening.calls;
  afterMoves = "";
  show({ game: scene.game, news: `Opening ${name}…${reassurance}`, isOpening: true });
  try {
    // The migration needs the server. If that refuses, the next opening tries again.
    if (!isMigrated) await migrateProgress();
    isMigrated = true;
    const stage = await stageOf(link);
    const old = queues.get(toCode(stage.board));
    const queue = old?.moves.length ? old : new MoveQueue(await resumed(stage, signal), showMove);
    signal.throwIfAborted();
    opening.link = stage;
    queues.set(toCode(stage.board), queue);
    const { game } = queue;
    // The next level is designed while this one is played. If that fails, opening it tries again.
    boardOf(game.level && !resultOf(game.board).record ? game.level + 1 : keptPlace()).catch(() => {});
    show({ game, news: welcome(game) + reassurance, spoken: `${nameOf(game)}. ${whereabouts(game.board, present(game.history).steps)}` });
  } catch {
    if (!signal.aborted) show({ game: left?.game, news: `The server could not open ${name}. Try again, or choose another level.`, isWarning: true });
  }
}

/** @param {Scene} next What a move has made of a game, which may no longer be the open one. */
function showMove(next) {
  const queue = shownQueue();
  if (!queue || scene.isOpening || next.game !== queue.game) return showScene(scene);
  show(next);
  if (afterMoves && queue.state === "idle" && !queue.moves.length) press(afterMoves);
}

/** @param {Game} game */
async function suggest(game) {
  show({ game, news: "Thinking…" });
  const found = await advice(game, judging.signal).catch(() => ({ words: "The server gave no hint. Try again.", button: undefined, arrow: undefined }));
  if (scene.game === game && !scene.isOpening && shownQueue()?.state === "idle") show({ game, news: found.words, suggested: found.button, arrow: found.arrow });
}

/** @param {string} button */
function press(button) {
  const queue = shownQueue();
  afterMoves = "";
  if (!queue || scene.isOpening) return;
  if (button !== "hint" && button !== "next") queue.add(button);
  else if (queue.state !== "idle") afterMoves = button;
  else if (button === "next" && queue.game.level !== keptPlace()) openGame({ level: keptPlace() });
  else if (button === "hint" && isWon(queue.game)) show({ game: queue.game, news: ANOTHER_TRY });
  else if (button === "hint") suggest(queue.game);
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
  const isOn = (/** @type {string} */ selector) => event.target instanceof Element && event.target.matches(selector);
  if (event.altKey || isOn("input, textarea")) return undefined;
  // If a usable button or link has the focus, Enter presses that. Otherwise it goes to the next level after a win.
  if (event.key === "Enter") return !isOn("a, button:not([aria-disabled=true])") && scene.game && isWon(scene.game) ? "next" : undefined;
  return arrowKey(event) ?? BUTTONS.find((id) => part(id).getAttribute("aria-keyshortcuts")?.split(" ").includes(name));
}

for (const button of BUTTONS) part(button).onclick = () => press(button);
for (const area of ["game-rink", "news"]) onSwipe(part(area), press);
addEventListener("keydown", (event) => {
  const button = part("play").hidden ? undefined : buttonOf(event);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat || button === "undo" || button === "redo") press(button);
});

part("to-map").onclick = showPlace;
part("map").onclick = ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  showStage();
  openGame({ level: Number(target.textContent) });
};
part("share").onclick = () => {
  const link = writeLink({ view: "play", level: scene.game?.level, board: scene.game?.board });
  copy(new URL(link, location.href).href, "shared", "The link to this board is copied.");
};

// A game that is open in two tabs is one game. This tab opens it again, unless its own throw is about to replace that.
addEventListener("storage", ({ key }) => {
  const queue = shownQueue();
  if (queue?.state === "idle" && key?.endsWith(`game.${toCode(queue.game.board)}`)) openGame(opening.link);
  else showScene(scene);
});
