// Boards and throws in words, for the messages and for screen readers. They count from 1.

import { fromWire, position } from "./board.js";

/** @import { Step } from "./api.js" */
/** @import { Board, Square } from "./board.js" */

export const CELL_NAMES = ["ice", "a block", "the stone", "the goal"];

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {string} direction
 * @returns {string}
 */
export function way(direction) {
  return direction.replace("DIRECTION_", "").toLowerCase();
}

/**
 * @param {Square | undefined} square
 * @returns {string}
 */
export function place(square) {
  return square ? `row ${square.row + 1}, column ${square.column + 1}` : "no square";
}

/**
 * @param {number} number
 * @param {string} direction
 * @param {Step} step
 * @returns {string}
 */
export function describeThrow(number, direction, { stop, broken }) {
  const end = broken ? `${place(fromWire(stop))}, breaking the block ahead` : "the goal";
  return `Throw ${number}: ${way(direction)} to ${end}.`;
}

/**
 * @param {Board} board
 * @param {Step[]} steps
 * @returns {string}
 */
export function whereabouts(board, steps) {
  const { stone, goal } = position(board, steps);
  return `The stone is at ${place(stone)}. The goal is at ${place(goal)}.`;
}

/**
 * @param {Board} board
 * @param {Step[]} steps
 * @returns {string}
 */
export function describeBoard(board, steps) {
  const { blocks } = position(board, steps);
  const columnsIn = (/** @type {number} */ row) => blocks.filter((block) => block.row === row).map((block) => block.column + 1);
  const rows = [...new Set(blocks.map((block) => block.row))].map((row) => `Row ${row + 1} has blocks in column ${columnsIn(row).join(", ")}.`);
  const size = `${count(board.height, "row")} and ${count(board.width, "column")}`;
  return `A board of ${size}. ${whereabouts(board, steps)} ${rows.join(" ")}`;
}
