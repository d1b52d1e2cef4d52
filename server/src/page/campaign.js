// The levels: how they climb, and which one an address means.

import { generate } from "./api.js";
import { toCode } from "./board.js";
import { firstUnwon, keepBoard, keepResult, keptBoard, keptPlace, levelWith } from "./progress.js";
import { isWon } from "./rules.js";

/** @import { Board } from "./board.js" */
/** @import { Game } from "./game.js" */

/**
 * A stage is a board to play. Without a `level`, it is no part of the campaign.
 * @typedef {{ board: Board, level?: number }} Stage
 */

/** Each level is half a bit harder than the one before, up to this one. Later ones are as hard as it. */
export const TOP_LEVEL = 50;

/**
 * The designs under way.
 * @type {Map<number, Promise<Board>>}
 */
const designs = new Map();

/**
 * @param {number} level
 * @returns {Promise<Board>}
 */
async function design(level) {
  const climb = Math.min(level, TOP_LEVEL);
  const difficulty = (climb + 1) / 2;
  const side = 6 + Math.floor(climb / 8);
  const { board, solution } = await generate({ seed: level, width: side, height: side, difficulty });
  keepResult(board, { fewest: solution.throws });
  // Each stored board gets a tile on the map. A link can name any level, such as 9999, so only nearby levels are
  // stored.
  if (level <= Math.max(TOP_LEVEL, keptPlace()) + 1) keepBoard(level, board);
  return keptBoard(level) ?? board;
}

/**
 * @param {number} level
 * @returns {Promise<Board>}
 */
export async function boardOf(level) {
  const kept = keptBoard(level);
  if (kept) return kept;
  const board = designs.get(level) ?? design(level).finally(() => designs.delete(level));
  designs.set(level, board);
  return board;
}

/**
 * The stage for a link. Its board is always played as it is. It gets the link's level number only if that level has
 * the same board in this browser.
 * @param {{ level?: number, board?: Board }} link
 * @returns {Promise<Stage>}
 */
export async function stageOf({ level, board }) {
  // If this browser knows the board as another level, someone has edited the number in the address, and means that
  // level.
  const isRenumbered = level && board && (levelWith(board) ?? level) !== level;
  if (board && !isRenumbered) {
    const own = level ? await boardOf(level).catch(() => undefined) : undefined;
    if (!own || toCode(own) !== toCode(board)) return { board };
  }
  const number = level ?? keptPlace();
  return { board: await boardOf(number), level: number };
}

/**
 * @param {Stage} stage
 * @returns {string}
 */
export function nameOf({ level }) {
  return level ? `Level ${level}` : "Custom board";
}

/**
 * Where Next leads: after a win, to the next level that is not won, and otherwise to the player's place.
 * @param {Game} game
 * @returns {number}
 */
export function nextLevel(game) {
  return game.level && isWon(game) ? firstUnwon(game.level + 1) : keptPlace();
}
