// The board that the solver shows, and the pointer, keys and fields that change it.

import { BLOCK, ICE, indexOf, position, resized, squaresBetween, withCell } from "./board.js";
import { find, part, say } from "./dom.js";
import { draw, squareAt } from "./drawing.js";
import { MOVES, arrowKey } from "./gestures.js";
import { CELL_NAMES, describeBoard, place } from "./words.js";

/** @import { Step } from "./api.js" */
/** @import { Board, Square } from "./board.js" */

const svg = find("editor", SVGSVGElement);
const width = find("width", HTMLInputElement);
const height = find("height", HTMLInputElement);

/** @typedef {{ board: Board, route: Step[], thrown: number, stops: Square[] }} View */

/** The value of the tool that draws nothing. */
const LOOK = "look";

/** @type {View} */
let shown = { board: { width: 2, height: 1, cells: "23" }, route: [], thrown: 0, stops: [] };

/** @type {Square} */
let cursor = { row: 0, column: 0 };

/**
 * The drag that is under way. `board` is what it has made of the board so far.
 * @type {{ paint: string, before: Board, board: Board, isTouch: boolean } | undefined}
 */
let stroke;

/** @type {(board: Board, stroke?: object) => void} */
let listener = () => {};

/**
 * Tells `newListener` of each board that the user makes. All the changes of one drag have the same `stroke`.
 * @param {typeof listener} newListener
 */
export function onEdit(newListener) {
  listener = newListener;
}

/**
 * Shows a board with its route, after some of the route's throws.
 * @param {View} view
 */
export function showBoard(view) {
  const { board, route, thrown, stops } = view;
  if (board.width !== shown.board.width || !width.value) width.valueAsNumber = board.width;
  if (board.height !== shown.board.height || !height.value) height.valueAsNumber = board.height;
  shown = view;
  const clamp = (/** @type {number} */ at, /** @type {number} */ side) => Math.max(0, Math.min(at, side - 1));
  cursor = { row: clamp(cursor.row, board.height), column: clamp(cursor.column, board.width) };
  draw(svg, board, route.slice(0, thrown), { route, stops, cursor });
  say("editor-words", describeBoard(board, route.slice(0, thrown)));
}

/** @returns {string} */
function chosenTool() {
  return /** @type {HTMLInputElement} */ (document.querySelector("[name=tool]:checked")).value;
}

/**
 * @param {Square | undefined} square
 * @param {boolean} isTouch
 */
function beginStroke(square, isTouch) {
  const tool = chosenTool();
  if (!square || tool === LOOK) return;
  // A block that the throws shown have broken looks like ice, so a click puts it back into view.
  const { blocks } = position(shown.board, shown.route.slice(0, shown.thrown));
  const paint = tool === BLOCK && blocks.some(({ row, column }) => row === square.row && column === square.column) ? ICE : tool;
  stroke = { paint, before: shown.board, board: shown.board, isTouch };
  cursor = square;
  paintTo(square);
}

/**
 * A touch may yet turn out to be a pinch or a scroll, so it is only drawn here, and counts when the finger lifts.
 * @param {Square | undefined} square
 */
function paintTo(square) {
  if (!stroke || !square) return;
  const { paint, before, board } = stroke;
  // The stone or the goal is carried, so it clears no block on its way.
  const isCarried = paint !== BLOCK && paint !== ICE;
  const squares = isCarried ? [square] : squaresBetween(cursor, square);
  cursor = square;
  stroke.board = squares.reduce((painted, next) => withCell(painted, next, paint), isCarried ? before : board);
  if (stroke.isTouch) draw(svg, stroke.board, []);
  else listener(stroke.board, stroke);
}

/** @param {boolean} isMeant */
function endStroke(isMeant) {
  const ended = stroke;
  stroke = undefined;
  if (!ended?.isTouch) return;
  showBoard(shown);
  if (isMeant) listener(ended.board);
}

/** Gives the board the size in the fields, and says whether that is a new one. */
function applySize() {
  const isTooSmall = width.valueAsNumber * height.valueAsNumber === 1;
  width.setCustomValidity(isTooSmall ? "A board needs two squares, for the stone and the goal." : "");
  const isNew = width.valueAsNumber !== shown.board.width || height.valueAsNumber !== shown.board.height;
  if (!isNew || !width.reportValidity() || !height.reportValidity()) return false;
  listener(resized(shown.board, width.valueAsNumber, height.valueAsNumber));
  // The listener may have refused the new size, so the fields are set from the board that is really shown.
  width.valueAsNumber = shown.board.width;
  height.valueAsNumber = shown.board.height;
  return true;
}

function sayHowToDraw() {
  if (chosenTool() === LOOK) say("notice", "To draw, first pick Block, Stone or Goal.");
}

let hasPickedTool = false;

/** Until the user picks a tool, a touch screen only looks, so that scrolling and zooming change nothing. */
function lookUnlessPicked() {
  if (!hasPickedTool) find("look", HTMLInputElement).checked = true;
  svg.classList.toggle("looking", chosenTool() === LOOK);
}

if (matchMedia("(pointer: coarse)").matches) lookUnlessPicked();
part("tools").onclick = () => {
  hasPickedTool = true;
  svg.classList.toggle("looking", chosenTool() === LOOK);
};
svg.onpointerdown = (event) => {
  const isTouch = event.pointerType === "touch";
  if (isTouch) lookUnlessPicked();
  // A click that leaves a size field moves the squares under the pointer, so it only resizes.
  if (event.isPrimary && event.button === 0 && !applySize()) beginStroke(squareAt(svg, event), isTouch);
};
svg.onpointermove = (event) => event.buttons && paintTo(squareAt(svg, event));
svg.onclick = sayHowToDraw;
// A second finger, on the board or beside it, makes it a pinch.
addEventListener("pointerdown", (event) => event.isPrimary || endStroke(false));
addEventListener("pointerup", () => endStroke(true));
addEventListener("pointercancel", () => endStroke(false));
svg.onkeydown = (event) => {
  const direction = arrowKey(event);
  if (direction) {
    const [down, right] = MOVES[direction];
    cursor = { row: cursor.row + down, column: cursor.column + right };
    showBoard(shown);
  } else if (event.key === " " || event.key === "Enter") {
    event.preventDefault();
    beginStroke(cursor, false);
    endStroke(true);
    sayHowToDraw();
  }
  say("cursor-words", `At ${place(cursor)} is ${CELL_NAMES[Number(shown.board.cells[indexOf(shown.board, cursor)])]}.`);
};
width.onchange = applySize;
height.onchange = applySize;
part("clear").onclick = () => listener({ ...shown.board, cells: shown.board.cells.replaceAll(BLOCK, ICE) });
