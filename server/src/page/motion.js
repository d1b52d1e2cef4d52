// What moves on a board. Each drawing is complete without it, so under reduced motion it is simply left out.

import { shape } from "./dom.js";
import { MOVES } from "./gestures.js";

/** @import { Square } from "./board.js" */

const isWanted = matchMedia("(prefers-reduced-motion: no-preference)");

const BREAK_MS = 380;

/**
 * @param {Square} square
 * @returns {string}
 */
export function translation({ row, column }) {
  return `translate(${column}px, ${row}px)`;
}

/**
 * A slide that is under way ends at once, so the stone never cuts a corner. Off a straight line, it jumps.
 * @param {SVGElement} stone
 * @param {Square} from
 * @param {Square} to
 * @returns {number} The milliseconds until it arrives.
 */
export function slide(stone, from, to) {
  const rows = Math.abs(to.row - from.row);
  const columns = Math.abs(to.column - from.column);
  if (rows + columns === 0) return 0;
  stone.getAnimations().forEach((animation) => animation.cancel());
  if (!isWanted.matches || (rows && columns)) return 0;
  const duration = Math.min(80 + 30 * (rows + columns), 400);
  stone.animate({ transform: [translation(from), translation(to)] }, { duration, easing: "cubic-bezier(.3, .4, .7, .9)" });
  return duration;
}

/**
 * A block stands until the stone arrives, and then flies apart.
 * @param {SVGElement} layer
 * @param {Square} block
 * @param {number} delay
 */
export function shatter(layer, block, delay) {
  if (!isWanted.matches) return;
  const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]];
  const middle = translation({ row: block.row + 0.5, column: block.column + 0.5 });
  corners.slice(1).forEach(([x, y], index) => {
    const [lastX, lastY] = corners[index];
    const shard = shape("polygon", { class: "shard", points: `.08,-.06 ${0.4 * lastX},${0.4 * lastY} ${0.4 * x},${0.4 * y}` });
    const flight = `translate(${0.3 * (x + lastX)}px, ${0.3 * (y + lastY)}px) rotate(${index % 2 ? 50 : -35}deg) scale(0.6)`;
    const frames = { transform: [`${middle} translate(0, 0) rotate(0deg) scale(1)`, `${middle} ${flight}`], opacity: [1, 0.9, 0] };
    layer.append(shard);
    shard.animate(frames, { delay, duration: BREAK_MS, easing: "ease-out", fill: "both" }).onfinish = () => shard.remove();
  });
}

/**
 * Rings spread from the goal when the stone arrives.
 * @param {SVGElement} layer
 * @param {Square} goal
 * @param {number} delay
 */
export function celebrate(layer, goal, delay) {
  if (!isWanted.matches) return;
  const middle = translation({ row: goal.row + 0.5, column: goal.column + 0.5 });
  for (const later of [0, 160, 320]) {
    const ripple = shape("circle", { class: "ripple", r: 0.5 });
    const frames = { transform: [`${middle} scale(1)`, `${middle} scale(5)`], opacity: [1, 0] };
    layer.append(ripple);
    ripple.animate(frames, { delay: delay + later, duration: 800, easing: "ease-out" }).onfinish = () => ripple.remove();
  }
}

/**
 * The stone nudges the way that it cannot go.
 * @param {SVGSVGElement} svg
 * @param {string} direction
 */
export function bump(svg, direction) {
  const stone = /** @type {SVGElement | null} */ (svg.querySelector(".stone"));
  if (!stone || !isWanted.matches) return;
  const [down, right] = MOVES[direction];
  const transform = [0, 0.2, -0.06, 0].map((far) => `${stone.style.transform} ${translation({ row: down * far, column: right * far })}`);
  stone.getAnimations().forEach((animation) => animation.cancel());
  stone.animate({ transform }, 220);
}
