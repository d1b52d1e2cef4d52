// Gets the answers for a text's boards: first all the easy ones, and then the hard ones, a few at a time.

import { checkRoute, explain, solveBatch } from "./api.js";

/** @import { Solution, Step, TextEntry, ThrowValue, WireSquare } from "./api.js" */
/** @import { Board } from "./board.js" */

/**
 * `details` are fetched only for a board that has been shown. If it has no route within the limit, `details.route` is
 * a route that is over the limit.
 * @typedef {{ route?: string[], steps?: Step[], values?: ThrowValue[], stops?: WireSquare[], mayHaveMoreStops?: boolean }} Details
 * @typedef {{ limit: number, solution: Solution, details?: Details }} Answer
 */

export const JUDGE_LIMIT = 10;

const BATCH_BOARDS = 200;
const QUICK = { timeLimit: "0.002s", rate: true };

/**
 * A browser opens only six connections to a server. Hard boards may use only these, so that an edit is answered at
 * once.
 */
const HARD_CALLS = 3;

/** @type {WeakMap<Board, Answer>} */
const answers = new WeakMap();

/**
 * The server says which limit applies to an entry, unless the user gives one.
 * @param {TextEntry} entry
 * @param {string} limit
 * @returns {number}
 */
export function limitOf({ maxThrows }, limit) {
  return Number(limit || maxThrows);
}

/**
 * @param {TextEntry | undefined} entry
 * @param {string} limit
 * @returns {Answer | undefined}
 */
export function answerOf(entry, limit) {
  const answer = entry?.board && answers.get(entry.board);
  return entry && answer?.limit === limitOf(entry, limit) ? answer : undefined;
}

/**
 * An entry's line in a judge's output, unless its answer has yet to come.
 * @param {TextEntry} entry
 * @param {string} limit
 * @returns {string | undefined}
 */
export function judgeLine(entry, limit) {
  const solution = answerOf(entry, limit)?.solution;
  if (!solution) return entry.board ? undefined : "invalid";
  return solution.outcome === "OUTCOME_UNDECIDED" ? "undecided" : String(solution.throws ?? -1);
}

/**
 * @param {TextEntry[]} entries
 * @param {string} limit
 * @param {AbortSignal} signal
 * @param {() => void} onProgress
 */
export async function solveAll(entries, limit, signal, onProgress) {
  /** @type {{ board: Board, maxThrows: number }[]} */
  const hard = [];
  const open = entries.flatMap((entry) => (entry.board && !answerOf(entry, limit) ? { board: entry.board, maxThrows: limitOf(entry, limit) } : []));
  for (const maxThrows of new Set(open.map((job) => job.maxThrows))) {
    const boards = open.filter((job) => job.maxThrows === maxThrows).map((job) => job.board);
    while (boards.length) {
      const batch = boards.splice(0, BATCH_BOARDS);
      for (const [index, solution] of (await solveBatch(batch, { maxThrows, ...QUICK }, signal)).entries()) {
        if (solution.outcome === "OUTCOME_UNDECIDED") hard.push({ board: batch[index], maxThrows });
        else answers.set(batch[index], { limit: maxThrows, solution });
      }
      onProgress();
    }
  }
  const work = async () => {
    for (let job; (job = hard.shift()); onProgress()) {
      const [solution] = await solveBatch([job.board], { maxThrows: job.maxThrows }, signal);
      answers.set(job.board, { limit: job.maxThrows, solution });
    }
  };
  await Promise.all(Array.from({ length: HARD_CALLS }, work));
}

/**
 * Gets what it takes to show a board's answer: the steps of its route, or why it has none.
 * @param {Board} board
 * @param {Answer} answer
 * @param {AbortSignal} signal
 * @returns {Promise<Details>}
 */
export async function detailsOf(board, { solution, limit }, signal) {
  /** @type {Details} */
  let details = { route: solution.route };
  if (solution.outcome === "OUTCOME_NO_ROUTE") {
    const { solution: explained, stops, mayHaveMoreStops } = await explain(board, limit, signal);
    const maxThrows = Math.min(...(explained.throwValues ?? []).map((value) => value.throws ?? Infinity));
    const [longer] = maxThrows < Infinity ? await solveBatch([board], { maxThrows }, signal) : [];
    details = { route: longer?.route, values: explained.throwValues, stops, mayHaveMoreStops };
  }
  return details.route ? { ...details, steps: (await checkRoute(board, details.route, signal)).steps } : details;
}
