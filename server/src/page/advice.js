// What the server's judgement of a game means for its player.

import { position } from "./board.js";
import { resultOf } from "./progress.js";
import { isWon, replay } from "./rules.js";
import { count, way } from "./words.js";

/** @import { Arrow } from "./drawing.js" */
/** @import { Game } from "./game.js" */

/**
 * @param {Game} game
 * @returns {boolean}
 */
function isLost({ judgement }) {
  return judgement?.solution?.outcome === "OUTCOME_NO_ROUTE";
}

/**
 * The number of the throw that lost a game, or else of the first that cost throws. It is 0 if none is known.
 * @param {Game} game
 * @returns {number}
 */
function mistakeIn(game) {
  const reviews = game.judgement?.reviews ?? [];
  return 1 + reviews.findIndex(({ played, best }) => best.direction !== played.direction && !(isLost(game) && played.throws));
}

/**
 * The last of some throws, as an arrow to draw.
 * @param {Arrow["kind"]} kind
 * @param {Game} game
 * @param {string[]} throws
 * @returns {Arrow | undefined}
 */
function arrowOf(kind, { board }, throws) {
  const { steps } = replay(board, throws);
  const from = position(board, steps.slice(0, -1)).stone;
  const to = position(board, steps).stone;
  return from && to && { kind, from, to };
}

/**
 * What there is to say and to draw of a game that is won or lost.
 * @param {Game} game
 * @returns {{ words: string, arrow?: Arrow }}
 */
export function endingOf(game) {
  if (!isWon(game) && !isLost(game)) return { words: "" };
  const made = game.steps.length;
  const mistake = mistakeIn(game);
  const blame = mistake ? ` Throw ${mistake}, ${way(game.throws[mistake - 1])}, was the mistake.` : "";
  const arrow = mistake ? arrowOf("mistake", game, game.throws.slice(0, mistake)) : undefined;
  const isHopeless = made === 0 || game.judgement?.reviews?.[0].best.result === "THROW_RESULT_DEAD_END";
  if (isLost(game)) return { words: isHopeless ? "This board cannot be won." : `You can no longer win.${blame}`, arrow };
  const { fewest } = resultOf(game.board);
  const verdict = made === fewest ? ", and nobody can do better" : fewest ? `, but par is ${fewest}` : "";
  return { words: `You won in ${count(made, "throw")}${verdict}.${blame}`, arrow };
}

/**
 * What to do next in a game that is not won: a throw, or some undoing.
 * @param {Game} game
 * @returns {{ words: string, button?: string, arrow?: Arrow }}
 */
export function hintFor(game) {
  if (!game.judgement) return { words: "Thinking…" };
  const { solution: { route } = {}, reviews = [] } = game.judgement;
  const made = game.steps.length;
  const mistake = mistakeIn(game);
  const undo = `undo ${count(made - mistake + 1, "throw")}`;
  if (isLost(game)) return mistake ? { words: `Hint: ${undo}.`, button: "undo" } : { words: "" };
  if (!route) return { words: "No hint was found in time." };
  const caveat = mistake ? ` That wins in ${made + route.length}. For par, ${reviews[0].best.throws}, ${undo}.` : "";
  return { words: `Hint: ${way(route[0])}.${caveat}`, button: route[0], arrow: arrowOf("hint", game, [...game.throws.slice(0, made), route[0]]) };
}
