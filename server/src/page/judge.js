// Judge text: `width height`, then the rows, for each board, and `0 0` at the end.

import { MAX_SIDE } from "./board.js";
import { count } from "./words.js";

/** @import { Board } from "./board.js" */

/** @typedef {{ number: number, words: string[] }} Line */

const MAX_BOARDS = 1000;

class TextProblem extends Error {
  /**
   * @param {Line} line
   * @param {string} cause
   */
  constructor(line, cause) {
    super(`Line ${line.number}: ${cause}.`);
  }
}

/**
 * @param {Board[]} boards
 * @returns {string}
 */
export function writeBoards(boards) {
  const texts = boards.map(({ width, height, cells }) => {
    const squares = [...cells].map((cell, index) => cell + ((index + 1) % width ? " " : "\n"));
    return `${width} ${height}\n${squares.join("")}`;
  });
  return `${texts.join("")}0 0\n`;
}

/**
 * Gives the boards up to the first text that cannot be read, and what is wrong with that.
 * @param {string} text
 * @returns {{ boards: Board[], problem: string }}
 */
export function readBoards(text) {
  // This turns full-width digits and no-break spaces into plain ones.
  const all = text.normalize("NFKC").split(/\r\n?|\n/);
  const lines = all.map((line, index) => ({ number: index + 1, words: wordsOf(line) })).filter((line) => line.words.length);
  const first = lines[0];
  const boards = [];
  try {
    for (let line; (line = lines.shift()); ) {
      // Any other line between boards is a title or a comment.
      while (/^[-+]?\d/.test(line.words[0] ?? "")) {
        if (line.words[0] === "0" && line.words[1] === "0" && line.words.length === 2) return { boards, problem: "" };
        if (boards.length === MAX_BOARDS) throw new TextProblem(line, `this page reads only the first ${MAX_BOARDS} boards`);
        boards.push(readBoard(line, lines));
      }
    }
    if (first && !boards.length) throw new TextProblem(first, "a board starts with its width and its height, such as 3 2");
    return { boards, problem: "" };
  } catch (problem) {
    if (problem instanceof TextProblem) return { boards, problem: problem.message };
    throw problem;
  }
}

/**
 * Spreadsheets add commas, semicolons and quotes, and table libraries write 1 as `1.0`.
 * @param {string} line
 * @returns {string[]}
 */
function wordsOf(line) {
  const words = line.split(/[\s,;"\p{Cc}\p{Cf}]+/u).filter(Boolean);
  return words.map((word) => (/^\d+\.\d+(e\+?\d+)?$/i.test(word) ? String(Number(word)) : word));
}

/**
 * Takes one board off the start of `header`, and its rows off `lines` unless they follow on the same line.
 * @param {Line} header
 * @param {Line[]} lines
 * @returns {Board}
 */
function readBoard(header, lines) {
  const size = header.words.splice(0, 2);
  const [width, height] = size.map(Number);
  if (![width, height].every((side) => Number.isInteger(side) && side >= 1 && side <= MAX_SIDE)) {
    throw new TextProblem(header, `expected a width and a height from 1 to ${MAX_SIDE}, but found ${quote(size.join(" "))}`);
  }
  const total = width * height;
  let cells = takeCells(header, total);
  if (cells && cells.length !== total) {
    throw new TextProblem(header, `a board of ${width} by ${height} needs ${total} squares, but has ${cells.length}`);
  }
  while (cells.length < total) {
    const line = lines.shift();
    if (!line) throw new TextProblem(header, `the text ends after ${cells.length / width} of this board's ${height} rows`);
    const row = takeCells(line, Infinity);
    if (row.length !== width && (cells || row.length !== total)) {
      const squares = count(row.length, "square");
      throw new TextProblem(line, `this row has ${squares}, but line ${header.number} gives a width of ${width}`);
    }
    cells += row;
  }
  return { width, height, cells };
}

/**
 * @param {Line} line
 * @param {number} enough
 * @returns {string}
 */
function takeCells(line, enough) {
  let cells = "";
  let taken = 0;
  for (; taken < line.words.length && cells.length < enough; taken++) {
    const word = line.words[taken];
    if (!/^[0-3]+$/.test(word)) throw new TextProblem(line, `${quote(word)} is not a square; write 0, 1, 2 or 3`);
    cells += word;
  }
  line.words.splice(0, taken);
  return cells;
}

/**
 * @param {string} text
 * @returns {string}
 */
function quote(text) {
  return `“${text.length > 30 ? `${text.slice(0, 30)}…` : text}”`;
}
