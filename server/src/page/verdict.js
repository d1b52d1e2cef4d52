// The answer for the board that is shown: in words, and as a row of arrows if its route is long.

import { JUDGE_LIMIT } from "./answers.js";
import { element, part, say } from "./dom.js";
import { count, way } from "./words.js";

/** @import { Answer } from "./answers.js" */

/** @type {Record<string, string>} */
const ARROWS = { DIRECTION_UP: "↑", DIRECTION_RIGHT: "→", DIRECTION_DOWN: "↓", DIRECTION_LEFT: "←" };

/** A longer route is shown as arrows. */
const MAX_WORDS = 10;

/**
 * @param {Answer} answer
 * @returns {string}
 */
export function headline({ solution, limit }) {
  if (solution.route) return count(solution.route.length, "throw");
  if (solution.outcome === "OUTCOME_UNDECIDED") return "Undecided";
  return solution.provenUnreachable ? "No route" : `No route within ${count(limit, "throw")}`;
}

/**
 * @param {Answer} answer
 * @returns {string}
 */
export function remark(answer) {
  const { outcome, route, difficulty, lowerBound } = answer.solution;
  if (outcome === "OUTCOME_UNDECIDED") return `The server's time ran out. A route may exist, but none is shorter than ${lowerBound} throws.`;
  const sentences = route
    ? [
        route.length <= MAX_WORDS && `Route: ${route.map(way).join(", ")}.`,
        difficulty !== undefined && `Difficulty ${difficulty.toFixed(1)} bits.`,
        route.length > JUDGE_LIMIT && `A judge allows ${JUDGE_LIMIT} throws, and prints -1.`,
      ]
    : [reason(answer), marks(answer), answer.limit >= JUDGE_LIMIT && "A judge prints -1."];
  return sentences.filter(Boolean).join(" ");
}

/**
 * Why a board has no route. It is empty until the server has explained that.
 * @param {Answer} answer
 * @returns {string}
 */
function reason({ details }) {
  if (!details?.values) return "";
  const results = details.values.map(({ result }) => result);
  if (details.route) return `It needs ${count(details.route.length, "throw")}.`;
  if (results.includes("THROW_RESULT_UNKNOWN")) return "A longer route may exist.";
  if (results.includes("THROW_RESULT_DEAD_END")) return "The stone can never reach the goal.";
  return "The stone cannot move: every throw is blocked or leaves the board.";
}

/**
 * @param {Answer} answer
 * @returns {string}
 */
function marks({ details, limit }) {
  if (!details?.stops?.length) return "";
  return `The dots show where it can stop within ${count(limit, "throw")}${details.mayHaveMoreStops ? ", and there may be more" : ""}.`;
}

/**
 * @param {string} title
 * @param {string} words
 * @param {string[]} route
 */
export function showVerdict(title, words, route = []) {
  say("answer", title);
  say("remark", words);
  const arrows = route.length > MAX_WORDS ? route : [];
  const list = part("route");
  if (list.textContent === arrows.map((direction) => ARROWS[direction]).join("")) return;
  list.replaceChildren(...arrows.map((direction) => element("li", { "aria-label": way(direction) }, ARROWS[direction])));
}
