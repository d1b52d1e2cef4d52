// A game and its moves. The browser's storage has the true game, so each move starts from there, in whichever tab.

import { keepBoard, keepGame, keepResult, keptGame } from "./progress.js";
import { isWon, replay } from "./rules.js";
import { describeThrow, way, whereabouts } from "./words.js";

/** @import { Judgement, Step } from "./api.js" */
/** @import { Stage } from "./campaign.js" */
/** @import { Scene } from "./scene.js" */

/**
 * The throws that have been made have their `steps`, and the other `throws` can be redone. The `judgement` is the
 * server's, and comes later.
 * @typedef {Stage & { throws: string[], steps: Step[], judgement?: Judgement }} Game
 */

export const ANOTHER_TRY = "Play again, or go on.";

/**
 * The game that the browser has kept for a stage, or else a new one. A game that is up to date is given back as it is.
 * @param {Stage | Game} stage
 * @returns {Game}
 */
export function resumed(stage) {
  const { board, level } = stage;
  const { throws = [], at = 0 } = keptGame(board) ?? {};
  if ("steps" in stage && stage.steps.length === at && stage.throws.join() === throws.join()) return stage;
  const { steps } = replay(board, throws);
  return steps.length === throws.length ? { board, level, throws, steps: steps.slice(0, at) } : { board, level, throws: [], steps: [] };
}

/**
 * @param {Game} game
 * @param {string} direction
 * @returns {Scene}
 */
export function afterThrow(game, direction) {
  if (isWon(game)) return { game, news: ANOTHER_TRY };
  const throws = [...game.throws.slice(0, game.steps.length), direction];
  const { steps, fault } = replay(game.board, throws);
  if (fault) return { game, news: `You cannot throw ${way(direction)}: ${fault}.`, isWarning: true, refused: direction };
  if (isWon({ steps })) {
    keepResult(game.board, { record: throws.length });
    // The board of a far level is stored only once it is won.
    if (game.level) keepBoard(game.level, game.board);
  }
  const isUnsaved = !keepGame(game.board, { throws, at: throws.length });
  return { game: resumed(game), news: "", spoken: describeThrow(throws.length, direction, steps[steps.length - 1]), isUnsaved };
}

/**
 * @param {Game} game
 * @param {string} move `undo`, `redo` or `restart`.
 * @returns {Scene}
 */
export function afterTravel(game, move) {
  const made = game.steps.length;
  /** @type {Record<string, [number, string]>} */
  const travels = { undo: [made - 1, `Throw ${made} is taken back.`], redo: [made + 1, `Throw ${made + 1} is made again.`], restart: [0, "The stone is back at the start."] };
  const [at, news] = travels[move];
  if (at === made || at < 0 || at > game.throws.length) return { game, news: "" };
  const isUnsaved = !keepGame(game.board, { throws: game.throws, at });
  const next = resumed(game);
  return { game: next, news, spoken: whereabouts(game.board, next.steps), isUnsaved };
}
