// The game's view. Every action makes a new scene, which `showScene` then draws.

import { HINTS_ARE_AWAY, hint } from "./api.js";
import { toCode } from "./board.js";
import { boardOf, nameOf, nextLevel, stageOf } from "./campaign.js";
import { find, part, say } from "./dom.js";
import { copy } from "./files.js";
import { ANOTHER_TRY, afterThrow, afterTravel, resumed } from "./game.js";
import { arrowKey, letterOf, onSwipe } from "./gestures.js";
import { pushLink, readLink, showLink, writeLink } from "./link.js";
import { onLevelChosen, showPlace } from "./map.js";
import { bump } from "./motion.js";
import { firstUnwon, keepResult, migrateProgress, resultOf } from "./progress.js";
import { isWon } from "./rules.js";
import { DIRECTIONS, showScene, welcome } from "./scene.js";
import { read, write } from "./storage.js";
import { whereabouts } from "./words.js";

/** @import { Board } from "./board.js" */
/** @import { Game } from "./game.js" */
/** @import { Scene } from "./scene.js" */

const BUTTONS = [...DIRECTIONS, "undo", "redo", "restart", "hint", "next"];

/** A server that is silent for this long counts as away, until it answers. */
const PATIENCE_MS = 3000;

/** @type {Scene} */
let scene = { news: "" };

/** Counts the games that were asked for. Only the latest is opened. */
let openings = 0;

/**
 * The calls that judge the game as it stands, unless they have failed. Any change to the game aborts them.
 * @type {AbortController | undefined}
 */
let judging;

/** @param {Scene} next */
function show(next) {
  const { game } = next;
  const isChanged = game !== scene.game;
  // A screen reader tells only of a text that has changed, so a repeated one gets a space more or less.
  scene = next.news && next.news === scene.news ? { ...next, news: `${next.news}\u00a0` } : next;
  showScene(scene);
  if (next.refused) bump(find("game", SVGSVGElement), next.refused);
  if (!game || next.isOpening) return;
  showLink({ view: "play", level: game.level, board: game.board }, toCode(game.board));
  // Enter presses whatever has the focus, and after a win it must go on.
  if (isChanged && isWon(game)) part("next").focus({ preventScroll: true });
  if (isChanged || !judging) judge(game);
}

/**
 * Learns whether the game can still be won, what went wrong if anything did, and the board's best score.
 * @param {Game} game
 */
async function judge(game) {
  judging?.abort();
  judging = new AbortController();
  const { signal } = judging;
  const patience = setTimeout(() => say("away", HINTS_ARE_AWAY), PATIENCE_MS);
  try {
    game.judgement = await hint(game.board, game.throws.slice(0, game.steps.length), signal);
    if (!resultOf(game.board).fewest) {
      const { solution } = game.steps.length ? await hint(game.board, [], signal) : game.judgement;
      keepResult(game.board, { fewest: solution?.throws });
    }
    showScene(scene);
  } catch {
    if (signal.aborted) return;
    // The server has refused. The next press asks again.
    say("away", HINTS_ARE_AWAY);
    judging = undefined;
  } finally {
    clearTimeout(patience);
  }
}

/**
 * A link that names no game leads to the one that this tab had open, or else to the player's place.
 * @param {{ level?: number, board?: Board }} asked
 */
export async function openGame(asked) {
  const link = asked.level || asked.board ? asked : (readLink(String(read("sessionStorage", "game"))) ?? {});
  const name = link.level ? `level ${link.level}` : "the board";
  if (!openings) migrateProgress(() => showScene(scene));
  const opening = ++openings;
  say("shared", "");
  show({ game: scene.game, news: `Opening ${name}…`, isOpening: true });
  const stage = await stageOf(link).catch(() => undefined);
  if (opening !== openings) return;
  if (!stage) return show({ game: scene.game, news: `The server could not open ${name}. Try again, or choose another level.`, isWarning: true });
  write("sessionStorage", "game", writeLink({ view: "play", ...stage }));
  const game = resumed(stage);
  // The next level is designed while this one is played. If that fails, opening it tries again.
  boardOf(game.level ? firstUnwon(game.level + 1) : nextLevel(game)).catch(() => {});
  show({ game, news: welcome(game), spoken: `${nameOf(game)}. ${whereabouts(game.board, game.steps)}` });
}

/** @param {string} button */
function press(button) {
  if (!scene.game || scene.isOpening) return;
  const game = resumed(scene.game);
  if (DIRECTIONS.includes(button)) show(afterThrow(game, button));
  else if (button === "hint") show(isWon(game) ? { game, news: ANOTHER_TRY } : { game, news: "", wantsHint: true });
  else if (button !== "next") show(afterTravel(game, button));
  else if (nextLevel(game) !== game.level) openGame({ level: nextLevel(game) });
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
  if (part("play").hidden) return;
  // Opening a level that is won moves the focus to Next, which an Enter that is still held must not press.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  const button = buttonOf(event);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat || button === "undo" || button === "redo") press(button);
});

part("to-map").onclick = showPlace;
onLevelChosen((level) => {
  if (level !== scene.game?.level) pushLink({ view: "play", level });
  openGame({ level });
});
part("share").onclick = () => {
  const link = writeLink({ view: "play", level: scene.game?.level, board: scene.game?.board });
  copy(new URL(link, location.href).href, "shared", "The link to this board is copied.");
};

// A game that is open in two tabs is one game.
addEventListener("storage", () => {
  const game = scene.game && resumed(scene.game);
  if (game === scene.game || scene.isOpening) showScene(scene);
  else show({ game, news: "" });
});
