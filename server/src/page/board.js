// A board, and what can be read off it or changed on it.

/** @import { Step, WireSquare } from "./api.js" */

/**
 * `cells` is row after row of digits. Rows and columns count from 0.
 * @typedef {{ width: number, height: number, cells: string }} Board
 * @typedef {{ row: number, column: number }} Square
 */

export const ICE = "0";
export const BLOCK = "1";
export const START = "2";
export const GOAL = "3";
const MAX_SIDE = 64;

/**
 * @param {WireSquare} square
 * @returns {Square}
 */
export function fromWire({ row = 0, column = 0 }) {
  return { row, column };
}

/**
 * @param {Board} board
 * @param {Square} square
 * @returns {number}
 */
export function indexOf(board, { row, column }) {
  return row * board.width + column;
}

/**
 * @param {Board} board
 * @param {string} cell
 * @returns {Square[]}
 */
export function squaresWith({ width, cells }, cell) {
  return [...cells].flatMap((other, index) => (other === cell ? { row: Math.floor(index / width), column: index % width } : []));
}

/**
 * Where everything stands after some steps.
 * @param {Board} board
 * @param {Step[]} steps
 * @returns {{ stone?: Square, goal?: Square, blocks: Square[], broken: Square[] }}
 */
export function position(board, steps) {
  const broken = steps.flatMap((step) => (step.broken ? fromWire(step.broken) : []));
  const gone = new Set(broken.map((square) => indexOf(board, square)));
  const last = steps.at(-1);
  return {
    stone: last ? fromWire(last.stop) : squaresWith(board, START)[0],
    goal: squaresWith(board, GOAL)[0],
    blocks: squaresWith(board, BLOCK).filter((square) => !gone.has(indexOf(board, square))),
    broken,
  };
}

/**
 * Moves the start or the goal to a square, or makes it a block or ice. Neither of the two is ever lost.
 * @param {Board} board
 * @param {Square} square
 * @param {string} cell
 * @returns {Board}
 */
export function withCell(board, square, cell) {
  const index = indexOf(board, square);
  const old = board.cells[index];
  const isTaken = old === START || old === GOAL;
  if (cell === ICE || cell === BLOCK) {
    return isTaken ? board : { ...board, cells: [...board.cells].with(index, cell).join("") };
  }
  const vacated = board.cells.replace(cell, isTaken && old !== cell ? old : ICE).replaceAll(cell, ICE);
  return { ...board, cells: [...vacated].with(index, cell).join("") };
}

/**
 * Cuts or pads a board to a size of at least two squares. A start or goal that is cut off goes to a free square.
 * @param {Board} board
 * @param {number} width
 * @param {number} height
 * @returns {Board}
 */
export function resized(board, width, height) {
  const rows = Array.from({ length: height }, (_, row) => board.cells.slice(row * board.width, (row + 1) * board.width));
  let cells = rows.map((row) => row.slice(0, width).padEnd(width, ICE)).join("");
  if (!cells.includes(START)) cells = cells.replace(/[01]/, START);
  if (!cells.includes(GOAL)) cells = cells.replace(/[01](?=[^01]*$)/, GOAL);
  return { width, height, cells };
}

/**
 * A board as one word, such as `3x2-201030`, for links and for storage.
 * @param {Board} board
 * @returns {string}
 */
export function toCode({ width, height, cells }) {
  return `${width}x${height}-${cells}`;
}

/**
 * Gives nothing unless the code is that of a valid board.
 * @param {unknown} code
 * @returns {Board | undefined}
 */
export function fromCode(code) {
  const [, width, height, cells = ""] = /^(\d+)x(\d+)-([0-3]+)$/.exec(typeof code === "string" ? code : "") ?? [];
  const board = { width: Number(width), height: Number(height), cells };
  const fits = Math.max(board.width, board.height) <= MAX_SIDE && cells.length === board.width * board.height;
  return fits && ["23", "32"].includes(cells.replace(/[01]/g, "")) ? board : undefined;
}

/**
 * A board as it stands in a judge file.
 * @param {Board} board
 * @returns {string}
 */
export function writeBoard({ width, height, cells }) {
  const squares = [...cells].map((cell, index) => cell + ((index + 1) % width ? " " : "\n"));
  return `${width} ${height}\n${squares.join("")}`;
}

/**
 * The squares on a straight line, with both of its ends.
 * @param {Square} from
 * @param {Square} to
 * @returns {Square[]}
 */
export function squaresBetween(from, to) {
  const steps = Math.max(Math.abs(to.row - from.row), Math.abs(to.column - from.column), 1);
  return Array.from({ length: steps + 1 }, (_, step) => ({
    row: Math.round(from.row + ((to.row - from.row) * step) / steps),
    column: Math.round(from.column + ((to.column - from.column) * step) / steps),
  }));
}
