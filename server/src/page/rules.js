// The rules of the game, so that a throw never waits for the server. A test holds them to the call `CheckRoute`.

import { MAX_THROWS } from "./api.js";
import { BLOCK, GOAL, ICE, START, indexOf } from "./board.js";
import { MOVES } from "./gestures.js";

/** @import { Step } from "./api.js" */
/** @import { Board } from "./board.js" */

/**
 * Plays some throws, up to the goal or to the first that is not allowed. `fault` says why it is not.
 * @param {Board} board
 * @param {string[]} throws
 * @returns {{ steps: Step[], fault?: string }}
 */
export function replay(board, throws) {
  const cells = [...board.cells];
  /** @type {Step[]} */
  const steps = [];
  let stop = { row: Math.floor(cells.indexOf(START) / board.width), column: cells.indexOf(START) % board.width };
  for (const [down, right] of throws.map((direction) => MOVES[direction])) {
    if (steps.length === MAX_THROWS) return { steps, fault: `a game has at most ${MAX_THROWS} throws` };
    for (const from = stop; ; ) {
      const next = { row: stop.row + down, column: stop.column + right };
      const cell = next.column >= 0 && next.column < board.width ? cells[indexOf(board, next)] : undefined;
      if (!cell) return { steps, fault: "the stone would slide off the edge" };
      if (cell === GOAL) return { steps: [...steps, { stop: next }] };
      if (cell === BLOCK && stop === from) return { steps, fault: "a block touches the stone on that side" };
      if (cell === BLOCK) {
        cells[indexOf(board, next)] = ICE;
        steps.push({ stop, broken: next });
        break;
      }
      stop = next;
    }
  }
  return { steps };
}

/**
 * Only the winning throw breaks no block.
 * @param {{ steps: Step[] }} game
 * @returns {boolean}
 */
export function isWon({ steps }) {
  return steps.length > 0 && !steps[steps.length - 1].broken;
}
