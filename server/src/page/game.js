// A game is a history of positions. The server plays each throw and judges each position, so there are no rules here.

import { checkRoute, hint } from "./api.js";
import { position } from "./board.js";
import { followedBy, present } from "./history.js";
import { keepGame, keepWin, keptGame } from "./progress.js";
import { count, way } from "./words.js";

/** @import { Solution, Step } from "./api.js" */
/** @import { Stage } from "./campaign.js" */
/** @import { Arrow } from "./drawing.js" */
/** @import { History } from "./history.js" */

/**
 * `outlook` is the best finish from a position, once the server has been asked. A position that is lost, or won over
 * par, gets the number of the throw that was the `mistake`.
 * @typedef {{ played: string[], steps: Step[], outlook?: Solution, mistake?: number }} Position
 * @typedef {Stage & { history: History<Position> }} Game
 */

/**
 * The game that the browser has kept for a stage, or else a new one.
 * @param {Stage} stage
 * @param {AbortSignal} signal
 * @returns {Promise<Game>}
 */
export async function resumed(stage, signal) {
  const { throws = [], at = 0 } = keptGame(stage.board) ?? {};
  const { steps = [] } = throws.length ? await checkRoute(stage.board, throws, signal) : {};
  const legal = steps.length === throws.length ? steps.length : 0;
  const states = Array.from({ length: legal + 1 }, (_, made) => ({ played: throws.slice(0, made), steps: steps.slice(0, made) }));
  return { ...stage, history: { states, at: Math.min(at, legal) } };
}

/**
 * Keeps a game, and its win.
 * @param {Game} game
 * @returns {boolean} Whether the browser took it.
 */
export function keep(game) {
  const { states, at } = game.history;
  if (isWon(game)) keepWin(game.board, at);
  return keepGame(game.board, { throws: states[states.length - 1].played, at });
}

/**
 * The game after a throw, or the verdict that refuses it.
 * @param {Game} game
 * @param {string} direction
 * @param {AbortSignal} signal
 * @returns {Promise<Game | string>}
 */
export async function thrown(game, direction, signal) {
  const played = [...present(game.history).played, direction];
  const { verdict, steps = [] } = await checkRoute(game.board, played, signal);
  return steps.length === played.length ? { ...game, history: followedBy(game.history, { played, steps }) } : verdict;
}

/**
 * Only the winning throw breaks no block.
 * @param {Game} game
 * @returns {boolean}
 */
export function isWon(game) {
  const last = present(game.history).steps.at(-1);
  return last !== undefined && !last.broken;
}

/**
 * @param {Game} game
 * @returns {boolean}
 */
export function isLost(game) {
  return present(game.history).outlook?.outcome === "OUTCOME_NO_ROUTE";
}

/**
 * The best finish after this many of the game's throws.
 * @param {Game} game
 * @param {number} throws
 * @param {AbortSignal} signal
 * @returns {Promise<Solution | undefined>}
 */
export async function outlookAfter(game, throws, signal) {
  const position = game.history.states[throws];
  position.outlook ??= await hint(game.board, position.played, signal);
  return position.outlook;
}

/**
 * The number of the throw that lost a game, or else of the first that cost throws.
 * @param {Game} game
 * @param {AbortSignal} signal
 * @returns {Promise<number | undefined>}
 */
export async function mistakeIn(game, signal) {
  for (const [made, direction] of present(game.history).played.entries()) {
    const { throws: best, throwValues = [] } = (await outlookAfter(game, made, signal)) ?? {};
    const { result, throws = 0 } = throwValues.find((value) => value.direction === direction) ?? {};
    if (best && (isWon(game) ? throws > best : result === "THROW_RESULT_DEAD_END")) return made + 1;
  }
  return undefined;
}

/**
 * The last of some steps, as an arrow to draw.
 * @param {Arrow["kind"]} kind
 * @param {Game} game
 * @param {Step[]} steps
 * @returns {Arrow | undefined}
 */
export function arrowOf(kind, { board }, steps) {
  const from = position(board, steps.slice(0, -1)).stone;
  const to = position(board, steps).stone;
  return from && to && { kind, from, to };
}

/**
 * What to do next in a game that is not won: a throw, or some undoing.
 * @param {Game} game
 * @param {AbortSignal} signal
 * @returns {Promise<{ words: string, button?: string, arrow?: Arrow }>}
 */
export async function advice(game, signal) {
  const { at } = game.history;
  /** @param {number} throws The least throws in which the game can be won, counted from its start. */
  const scoreAfter = async (throws) => throws + ((await outlookAfter(game, throws, signal))?.throws ?? Infinity);
  /** @param {(score: number) => boolean} isGood */
  const undoUntil = async (isGood) => {
    let throws = at;
    while (throws > 0 && !isGood(await scoreAfter(throws))) throws--;
    return count(at - throws, "throw");
  };
  const best = await scoreAfter(0);
  const score = await scoreAfter(at);
  const direction = present(game.history).outlook?.route?.[0];
  if (direction) {
    const caveat = score > best ? ` That wins in ${score}. For par, ${best}, undo ${await undoUntil((other) => other === best)}.` : "";
    const { steps = [] } = await checkRoute(game.board, [...present(game.history).played, direction], signal);
    return { words: `Hint: ${way(direction)}.${caveat}`, button: direction, arrow: arrowOf("hint", game, steps) };
  }
  if (!isLost(game)) return { words: "No hint was found in time." };
  return best === Infinity ? { words: "" } : { words: `Hint: undo ${await undoUntil(Number.isFinite)}.`, button: "undo" };
}
