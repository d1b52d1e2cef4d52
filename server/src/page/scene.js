// Draws the game's view: the board, the news, the buttons and the map.

import { endingOf, hintFor } from "./advice.js";
import { ICE, START, indexOf, position } from "./board.js";
import { TOP_LEVEL, nameOf, nextLevel } from "./campaign.js";
import { element, find, offer, part, say } from "./dom.js";
import { draw } from "./drawing.js";
import { showMap } from "./map.js";
import { keptPlace, resultOf } from "./progress.js";
import { isWon } from "./rules.js";
import { CELL_NAMES, count } from "./words.js";

/** @import { Step } from "./api.js" */
/** @import { Board } from "./board.js" */
/** @import { Arrow } from "./drawing.js" */
/** @import { Game } from "./game.js" */

/**
 * Only a screen reader gets what is `spoken`. `refused` is a throw that the rules forbid. If the player `wantsHint`, it
 * takes the place of the news as soon as the game is judged.
 * @typedef {{ game?: Game, news: string, spoken?: string, isWarning?: boolean, isUnsaved?: boolean,
 *   isOpening?: boolean, wantsHint?: boolean, refused?: string }} Scene
 */

export const DIRECTIONS = ["DIRECTION_UP", "DIRECTION_RIGHT", "DIRECTION_DOWN", "DIRECTION_LEFT"];

const svg = find("game", SVGSVGElement);

/** @type {Board | undefined} */
let drawn;

/**
 * The first words on a board.
 * @param {Game} game
 * @returns {string}
 */
export function welcome(game) {
  const { board, level = 0, steps } = game;
  const { record } = resultOf(board);
  if (record) return `Your record here is ${count(record, "throw")}.${isWon(game) ? " Play again?" : ""}`;
  if (steps.length > 0) return "Your game is as you left it.";
  if (keptPlace() === 1) return "Slide the stone to the rings. It stops at a block, and breaks it. Do not slide off the edge.";
  if (level >= TOP_LEVEL) return `This is the top of the climb. No level is harder than level ${TOP_LEVEL}.`;
  return "Slide the stone to the rings.";
}

/** @param {Scene} scene */
export function showScene({ game, news, spoken = "", isWarning, isUnsaved, isOpening, wantsHint }) {
  part("play").classList.toggle("is-opening", Boolean(isOpening));
  const hint = game && wantsHint ? hintFor(game) : undefined;
  const ending = game && !isOpening ? endingOf(game) : undefined;
  const hasWon = game !== undefined && isWon(game);
  say("spoken", spoken);
  say("told", [hint?.words ?? news, isUnsaved && "This browser will not keep your progress."].filter(Boolean).join(" "));
  say("ending", ending ? ending.words + (hasWon && game.level === TOP_LEVEL ? " You have reached the top!" : "") : "");
  part("told").classList.toggle("warning", Boolean(isWarning || isUnsaved));
  showMap(game?.level);
  if (!game) return;

  const made = game.steps.length;
  const { fewest } = resultOf(game.board);
  const next = nextLevel(game);
  say("stage", nameOf(game));
  if (!part("play").hidden) document.title = `${nameOf(game)} – Play – Curling`;
  say("score", `Throws ${made}${fewest ? `, par ${fewest}` : ""}`);
  part("ending").classList.toggle("warning", !hasWon);
  showBoard(game, [hint?.arrow ?? [], ending?.arrow ?? []].flat());
  showWin(game);
  for (const button of [...DIRECTIONS, "hint"]) offer(button, !hasWon);
  offer("undo", made > 0);
  offer("redo", made < game.throws.length);
  offer("restart", made > 0);
  say("restart", hasWon ? "Play again" : "Restart");
  offer("next", game.level !== next);
  say("next", game.level === next || game.level === next - 1 ? "Next level" : `To level ${next}`);
  part("next").classList.toggle("primary", hasWon);
  for (const button of [...DIRECTIONS, "undo"]) part(button).classList.toggle("suggested", button === hint?.button);
}

/**
 * @param {Game} game
 * @param {Arrow[]} arrows
 */
function showBoard({ board, steps }, arrows) {
  if (board !== drawn) {
    const cells = () => Array.from({ length: board.width }, () => element("div", { role: "cell" }));
    part("squares").replaceChildren(...Array.from({ length: board.height }, () => element("div", { role: "row" }, ...cells())));
  }
  drawn = board;
  draw(svg, board, steps, { arrows });
  nameSquares(board, steps);
}

/**
 * An unseen table lies over the board, so that a screen reader can go from square to square, by key or by touch.
 * @param {Board} board
 * @param {Step[]} steps
 */
function nameSquares(board, steps) {
  const { stone, broken } = position(board, steps);
  const names = [...board.cells.replace(START, ICE)].map((cell) => CELL_NAMES[Number(cell)]);
  for (const square of broken) names[indexOf(board, square)] = "ice";
  if (stone) names[indexOf(board, stone)] = names[indexOf(board, stone)] === "ice" ? "the stone" : "the stone, on the goal";
  part("squares").querySelectorAll("[role=cell]").forEach((cell, index) => {
    if (cell.textContent !== names[index]) cell.textContent = names[index];
  });
}

/** @param {Game} game */
function showWin(game) {
  const at = game.steps.length;
  const { fewest } = resultOf(game.board);
  const goalRow = position(game.board, []).goal?.row ?? 0;
  part("win").hidden = !isWon(game);
  part("win").classList.toggle("perfect", at === fewest);
  // The banner keeps clear of the goal.
  part("win").classList.toggle("low", goalRow < game.board.height / 2);
  say("win-title", at === fewest ? "★ Perfect!" : "You won!");
  say("win-score", `${count(at, "throw")}${fewest ? `, par ${fewest}` : ""}`);
}
