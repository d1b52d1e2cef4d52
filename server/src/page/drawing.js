// Draws a board into an SVG element, one unit to a square. The style sheet has the colours.

import { START, fromWire, position, squaresWith } from "./board.js";
import { shape } from "./dom.js";
import { celebrate, shatter, slide, translation } from "./motion.js";

/** @import { Step } from "./api.js" */
/** @import { Board, Square } from "./board.js" */

/** @typedef {{ kind: "hint" | "mistake", from: Square, to: Square }} Arrow */

/**
 * What each element showed last, which tells what has moved since.
 * @type {WeakMap<SVGElement, { board: Board, stone?: Square, throws: number }>}
 */
const shown = new WeakMap();

/**
 * @param {SVGSVGElement} svg
 * @param {Board} board
 * @param {Step[]} steps The throws that have been made.
 * @param {{ route?: Step[], stops?: Square[], arrows?: Arrow[], cursor?: Square }} [extras] A whole route to trace, the
 *   squares on which the stone can stop, single throws to point out, and the keyboard's square.
 */
export function draw(svg, board, steps, { route = [], stops = [], arrows = [], cursor } = {}) {
  const { width, height } = board;
  const { stone, goal, blocks, broken } = position(board, steps);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.parentElement?.style.setProperty("--columns", String(width));
  svg.parentElement?.style.setProperty("--rows", String(height));
  const before = shown.get(svg);
  shown.set(svg, { board, stone, throws: steps.length });
  if (before?.board !== board) svg.replaceChildren(shape("g", {}), shape("g", {}), newStone(), shape("g", {}));
  const [below, effects, stoneShape, above] = /** @type {SVGElement[]} */ ([...svg.children]);

  const columns = Array.from({ length: width + 1 }, (_, column) => `M${column} 0v${height}`);
  const rows = Array.from({ length: height + 1 }, (_, row) => `M0 ${row}h${width}`);
  below.replaceChildren(
    shape("rect", { class: "ice", width, height }),
    shape("path", { class: "grid", d: [...columns, ...rows].join("") }),
    ...blocks.map((block) => tile("block", block)),
    ...broken.map(rubble),
    ...(goal ? [disc("goal", goal, 0.41), disc("bullseye", goal, 0.17)] : []),
    ...stops.map((stop) => disc("possible", stop, 0.15)),
    ...trace([...squaresWith(board, START), ...route.map((step) => fromWire(step.stop))]),
  );
  stoneShape.style.display = stone ? "" : "none";
  stoneShape.style.transform = stone ? translation(stone) : "";
  const last = steps.at(-1);
  stoneShape.classList.toggle("home", last !== undefined && !last.broken);
  if (before?.board === board && before.stone && stone) {
    const delay = slide(stoneShape, before.stone, stone);
    const isThrow = last && steps.length === before.throws + 1;
    if (isThrow && last.broken) shatter(effects, fromWire(last.broken), delay);
    else if (isThrow) celebrate(effects, stone, delay);
  }
  // On a large board the squares are specks, so rings show where to look.
  const radius = Math.max(width, height) / 24;
  const marked = radius > 1 ? Object.entries({ "ring stone-ring": stone, ring: goal, cursor }) : [];
  const rings = marked.flatMap(([kind, square]) => (square ? disc(kind, square, radius) : []));
  above.replaceChildren(...rings, ...arrows.map(arrow), ...(cursor ? [tile("cursor", cursor)] : []));
}

/**
 * Draws a board with few elements, for a list of many.
 * @param {SVGElement} svg
 * @param {Board} board
 */
export function drawSmall(svg, board) {
  const { stone, goal, blocks } = position(board, []);
  svg.setAttribute("viewBox", `0 0 ${board.width} ${board.height}`);
  svg.replaceChildren(
    shape("rect", { class: "ice", width: board.width, height: board.height }),
    shape("path", { class: "block", d: blocks.map(({ row, column }) => `M${column} ${row}h1v1h-1z`).join("") }),
    ...(stone && goal ? [disc("cap", stone, 0.5), disc("stop", goal, 0.5)] : []),
  );
}

/**
 * The square under a pointer, if it is over the board.
 * @param {SVGSVGElement} svg
 * @param {MouseEvent} event
 * @returns {Square | undefined}
 */
export function squareAt(svg, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
  const { width, height } = svg.viewBox.baseVal;
  return x >= 0 && x < width && y >= 0 && y < height ? { row: Math.floor(y), column: Math.floor(x) } : undefined;
}

/**
 * A line through the stops, with each throw's number but the last, which would hide the goal.
 * @param {Square[]} stops
 * @returns {SVGElement[]}
 */
function trace(stops) {
  if (stops.length < 2) return [];
  const points = stops.map(({ row, column }) => `${column + 0.5},${row + 0.5}`).join(" ");
  const labels = stops.slice(1, -1).flatMap((stop, index) => {
    const number = shape("text", { class: "number", x: stop.column + 0.5, y: stop.row + 0.5 });
    number.textContent = String(index + 1);
    return [disc("stop", stop, 0.23), number];
  });
  return [shape("polyline", { class: "route", points }), ...labels];
}

/**
 * The path of one throw, with a head on its last square.
 * @param {Arrow} throwToShow
 * @returns {SVGElement}
 */
function arrow({ kind, from, to }) {
  const length = Math.abs(to.row - from.row) + Math.abs(to.column - from.column);
  const degrees = (Math.atan2(to.row - from.row, to.column - from.column) * 180) / Math.PI;
  const transform = `translate(${from.column + 0.5} ${from.row + 0.5}) rotate(${degrees})`;
  return shape("path", { class: `arrow ${kind}`, transform, d: `M.45 0H${length}m-.22 -.22l.22 .22l-.22 .22` });
}

/**
 * A curling stone from the side: granite with its striking band, and a handle on top.
 * @returns {SVGElement}
 */
function newStone() {
  const body = shape("g", { class: "body" });
  body.append(
    shape("path", { class: "handle", d: "M.37 .42v-.12q0-.09 .09-.09h.25" }),
    shape("rect", { class: "cap", x: 0.26, y: 0.35, width: 0.48, height: 0.16, rx: 0.06 }),
    shape("rect", { class: "granite", x: 0.08, y: 0.43, width: 0.84, height: 0.41, rx: 0.19 }),
    shape("path", { class: "band", d: "M.085 .635h.83" }),
  );
  const stone = shape("g", { class: "stone" });
  stone.append(body);
  return stone;
}

/**
 * The chips that are left of a broken block.
 * @param {Square} square
 * @returns {SVGElement}
 */
function rubble({ row, column }) {
  return shape("path", { class: "broken", d: `M${column} ${row}m.2 .3l.16-.08l.02 .16zm.44 .04l.14 .06l-.12 .1zm-.26 .34l.18-.04l-.06 .16z` });
}

/**
 * @param {string} kind
 * @param {Square} square
 * @returns {SVGElement}
 */
function tile(kind, { row, column }) {
  return shape("rect", { class: kind, x: column + 0.08, y: row + 0.08, width: 0.84, height: 0.84, rx: 0.14 });
}

/**
 * @param {string} kind
 * @param {Square} square
 * @param {number} radius
 * @returns {SVGElement}
 */
function disc(kind, { row, column }, radius) {
  return shape("circle", { class: kind, cx: column + 0.5, cy: row + 0.5, r: radius });
}
