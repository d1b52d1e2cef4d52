// Draws the game's view: the board, the news, the buttons and the map.

import { ICE, START, indexOf, position } from "./board.js";
import { TOP_LEVEL, nameOf } from "./campaign.js";
import { element, find, offer, part, say } from "./dom.js";
import { draw } from "./drawing.js";
import { arrowOf, isLost, isWon } from "./game.js";
import { present } from "./history.js";
import { showMap } from "./map.js";
import { keptPlace, resultOf } from "./progress.js";
import { CELL_NAMES, count, way } from "./words.js";

/** @import { Step } from "./api.js" */
/** @import { Board } from "./board.js" */
/** @import { Arrow } from "./drawing.js" */
/** @import { Game } from "./game.js" */

/**
 * Only a screen reader gets what is `spoken`. `suggested` is the button that a hint names, and `arrow`
 * its throw. `waiting` is the throw that the server has yet to answer, and `refused` one that the rules forbid.
 * @typedef {{ game?: Game, news: string, spoken?: string, isWarning?: boolean, isUnsaved?: boolean,
 *   isOpening?: boolean, suggested?: string, arrow?: Arrow, waiting?: string, refused?: string }} Scene
 */

export const DIRECTIONS = ["DIRECTION_UP", "DIRECTION_RIGHT", "DIRECTION_DOWN", "DIRECTION_LEFT"];

const svg = find("game", SVGSVGElement);

/** @type {{ game: Game, arrow?: Arrow, mistake?: number } | undefined} */
let drawn;

/**
 * The first words on a board.
 * @param {Game} game
 * @returns {string}
 */
export function welcome(game) {
  const { board, level = 0, history } = game;
  const { record } = resultOf(board);
  if (record) return `Your record here is ${count(record, "throw")}.${isWon(game) ? " Play again?" : ""}`;
  if (history.at > 0) return "Your game is as you left it.";
  if (keptPlace() === 1) return "Slide the stone to the rings. It stops at a block, and breaks it. Do not slide off the edge.";
  if (level >= TOP_LEVEL) return `This is the top of the climb. No level is harder than level ${TOP_LEVEL}.`;
  return "Slide the stone to the rings.";
}

/** @param {Scene} scene */
export function showScene({ game, news, spoken = "", isWarning, isUnsaved, isOpening, suggested, arrow, waiting }) {
  part("play").classList.toggle("is-opening", Boolean(isOpening));
  const ending = game && !isOpening ? endingOf(game) : "";
  say("spoken", spoken);
  say("told", [news, isUnsaved && "This browser will not keep your progress."].filter(Boolean).join(" "));
  say("ending", ending);
  part("told").classList.toggle("warning", Boolean(isWarning || isUnsaved));
  showMap(game?.level);
  if (!game) return;

  const { at, states } = game.history;
  const { fewest } = resultOf(game.board);
  const place = keptPlace();
  const hasWon = isWon(game);
  say("stage", nameOf(game));
  if (!part("play").hidden) document.title = `${nameOf(game)} – Play – Curling`;
  say("score", `Throws ${at}${fewest ? `, par ${fewest}` : ""}`);
  part("ending").classList.toggle("warning", !hasWon);
  showBoard(game, arrow);
  showWin(game);
  for (const direction of DIRECTIONS) offer(direction, !hasWon);
  offer("undo", at > 0 || Boolean(waiting));
  offer("redo", at < states.length - 1);
  offer("restart", at > 0);
  say("restart", hasWon ? "Play again" : "Restart");
  offer("hint", !hasWon);
  offer("next", game.level !== place);
  say("next", game.level === place || game.level === place - 1 ? "Next level" : `To level ${place}`);
  part("next").classList.toggle("primary", hasWon);
  for (const button of [...DIRECTIONS, "undo"]) {
    part(button).classList.toggle("suggested", button === suggested);
    part(button).classList.toggle("waiting", button === waiting);
  }
}

/**
 * What there is to say of a game that is won or lost.
 * @param {Game} game
 * @returns {string}
 */
function endingOf(game) {
  const { at, states } = game.history;
  const { mistake, played } = states[at];
  const blame = mistake ? ` Throw ${mistake}, ${way(played[mistake - 1])}, was the mistake.` : "";
  if (isLost(game)) return states[0].outlook?.outcome === "OUTCOME_NO_ROUTE" ? "This board cannot be won." : `You can no longer win.${blame}`;
  if (!isWon(game)) return "";
  const { fewest } = resultOf(game.board);
  const verdict = at === fewest ? ", and nobody can do better" : fewest ? `, but par is ${fewest}` : "";
  return `You won in ${count(at, "throw")}${verdict}.${blame}${game.level === TOP_LEVEL ? " You have reached the top!" : ""}`;
}

/**
 * @param {Game} game
 * @param {Arrow} [arrow]
 */
function showBoard(game, arrow) {
  const { steps, mistake } = present(game.history);
  if (game === drawn?.game && arrow === drawn.arrow && mistake === drawn.mistake) return;
  if (game.board !== drawn?.game.board) {
    const cells = () => Array.from({ length: game.board.width }, () => element("div", { role: "cell" }));
    part("squares").replaceChildren(...Array.from({ length: game.board.height }, () => element("div", { role: "row" }, ...cells())));
  }
  drawn = { game, arrow, mistake };
  const arrows = [arrow, mistake && arrowOf("mistake", game, steps.slice(0, mistake))];
  draw(svg, game.board, steps, { arrows: arrows.flatMap((shown) => shown || []) });
  nameSquares(game.board, steps);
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
  const { at } = game.history;
  const { fewest } = resultOf(game.board);
  const goalRow = position(game.board, []).goal?.row ?? 0;
  part("win").hidden = !isWon(game);
  part("win").classList.toggle("perfect", at === fewest);
  // The banner keeps clear of the goal.
  part("win").classList.toggle("low", goalRow < game.board.height / 2);
  say("win-title", at === fewest ? "★ Perfect!" : "You won!");
  say("win-score", `${count(at, "throw")}${fewest ? `, par ${fewest}` : ""}`);
}
