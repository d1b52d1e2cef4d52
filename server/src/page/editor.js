// The board that the solver shows, and the pointer, keys and fields that change it.

import { BLOCK, ICE, indexOf, resized, squaresBetween, withCell } from "./board.js";
import { find, part, say } from "./dom.js";
import { draw, squareAt } from "./drawing.js";
import { MOVES, arrowKey } from "./gestures.js";
import { CELL_NAMES, describeBoard, place } from "./words.js";

/** @import { Step } from "./api.js" */
/** @import { Board, Square } from "./board.js" */

const svg = find("editor", SVGSVGElement);
const width = find("width", HTMLInputElement);
const height = find("height", HTMLInputElement);

/** @type {{ board: Board, route: Step[], thrown: number }} */
let shown = { board: { width: 2, height: 1, cells: "23" }, route: [], thrown: 0 };

/** @type {Square} */
let cursor = { row: 0, column: 0 };

/**
 * Shows a board with its route, after some of the route's throws.
 * @param {Board} board
 * @param {Step[]} route
 * @param {number} thrown
 */
export function showBoard(board, route, thrown) {
  if (board.width !== shown.board.width || !width.value) width.valueAsNumber = board.width;
  if (board.height !== shown.board.height || !height.value) height.valueAsNumber = board.height;
  shown = { board, route, thrown };
  const clamp = (/** @type {number} */ at, /** @type {number} */ side) => Math.max(0, Math.min(at, side - 1));
  cursor = { row: clamp(cursor.row, board.height), column: clamp(cursor.column, board.width) };
  draw(svg, board, route.slice(0, thrown), { route, cursor });
  say("editor-words", describeBoard(board, route.slice(0, thrown)));
}

/**
 * What a stroke that starts on this square paints.
 * @param {Square} square
 * @returns {string}
 */
function paintFor(square) {
  const tool = /** @type {HTMLInputElement} */ (document.querySelector("[name=tool]:checked")).value;
  return tool === BLOCK && shown.board.cells[indexOf(shown.board, square)] === BLOCK ? ICE : tool;
}

/**
 * Tells `listener` of each new board that the user makes. All the changes of one drag have the same `stroke`.
 * @param {(board: Board, stroke?: object) => void} listener
 */
export function onEdit(listener) {
  /** @type {{ paint: string, before: Board } | undefined} */
  let stroke;
  /** @param {Square | undefined} square */
  const paintTo = (square) => {
    if (!stroke || !square) return;
    const { paint, before } = stroke;
    // The stone or the goal is carried, so it clears no block on its way.
    const isCarried = paint !== BLOCK && paint !== ICE;
    const squares = isCarried ? [square] : squaresBetween(cursor, square);
    cursor = square;
    listener(squares.reduce((board, next) => withCell(board, next, paint), isCarried ? before : shown.board), stroke);
  };
  /** @param {Square | undefined} square */
  const begin = (square) => {
    stroke = square && { paint: paintFor(square), before: shown.board };
    cursor = square ?? cursor;
    paintTo(square);
  };
  svg.onpointerdown = (event) => {
    // A second finger makes it a pinch.
    begin(event.isPrimary && event.button === 0 ? squareAt(svg, event) : undefined);
  };
  svg.onpointermove = (event) => event.buttons && paintTo(squareAt(svg, event));
  for (const ending of ["pointerup", "pointercancel"]) addEventListener(ending, () => (stroke = undefined));
  svg.onkeydown = (event) => {
    const direction = arrowKey(event);
    if (direction) {
      const [down, right] = MOVES[direction];
      cursor = { row: cursor.row + down, column: cursor.column + right };
      showBoard(shown.board, shown.route, shown.thrown);
    } else if (event.key === " " || event.key === "Enter") {
      event.preventDefault();
      begin(cursor);
      stroke = undefined;
    }
    say("cursor-words", `At ${place(cursor)} is ${CELL_NAMES[Number(shown.board.cells[indexOf(shown.board, cursor)])]}.`);
  };
  for (const side of [width, height]) {
    side.onchange = () => {
      const isTooSmall = width.valueAsNumber * height.valueAsNumber === 1;
      width.setCustomValidity(isTooSmall ? "A board needs two squares, for the stone and the goal." : "");
      if (width.reportValidity() && height.reportValidity()) {
        listener(resized(shown.board, width.valueAsNumber, height.valueAsNumber));
      }
    };
  }
  part("clear").onclick = () => listener({ ...shown.board, cells: shown.board.cells.replaceAll(BLOCK, ICE) });
}
