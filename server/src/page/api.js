// The server's public JSON calls. Each is safe to repeat, so a call waits out any outage by itself.

import { find, keepingFocus, part, say } from "./dom.js";
import { keptToken, write } from "./storage.js";

/** @import { Board } from "./board.js" */

/**
 * The JSON leaves out zeros, `false` and empty lists, so most fields are optional.
 * @typedef {{ row?: number, column?: number }} WireSquare
 * @typedef {{ stop: WireSquare, broken?: WireSquare }} Step
 * @typedef {{ direction: string, result: string, throws?: number }} ThrowValue
 * @typedef {{ outcome: string, throws?: number, route?: string[], lowerBound?: number,
 *   provenUnreachable?: boolean, difficulty?: number, throwValues?: ThrowValue[] }} Solution
 * @typedef {{ solution?: Solution, reviews?: { played: ThrowValue, best: ThrowValue }[] }} Judgement
 * @typedef {{ line: number, lastLine?: number, kind: string, board?: Board, maxThrows?: number,
 *   problem?: { cause: string, quote?: string, help: string } }} TextEntry
 */

export const MAX_THROWS = 64;

/** What the game says of an outage, in the place of a notice. */
export const HINTS_ARE_AWAY = "Hints are away until the server answers.";

const WAITING_SIGN_MS = 400;

/** These calls are mostly made before the player needs them, so the page shows no notice when they are slow. */
const BACKGROUND_METHODS = ["Hint", "Generate"];

const CALL_TIMEOUT_MS = 120_000;
const RETRY_PAUSE_MS = 1000;

/** The server understood a call, and will not do it. Its message is for the user. */
export class Refusal extends Error {}

/**
 * The notice for each call that is slow or failing. Only the latest is shown.
 * @type {Map<symbol, string>}
 */
const notices = new Map();

/** @type {Promise<void> | undefined} */
let tokenPrompt;

/**
 * @param {string} text
 * @param {AbortSignal} [signal]
 * @returns {Promise<{ entries?: TextEntry[], hasMore?: boolean, nextLine?: number }>}
 */
export function readBoards(text, signal) {
  return call("ReadBoards", { text }, "", signal);
}

/**
 * @param {Board[]} boards
 * @param {{ maxThrows: number, timeLimit?: string, rate?: boolean }} options
 * @param {AbortSignal} signal
 * @returns {Promise<Solution[]>}
 */
export async function solveBatch(boards, options, signal) {
  return (await call("SolveBatch", { boards, options }, "solutions", signal)).solutions;
}

/**
 * @param {Board} board
 * @param {number} maxThrows
 * @param {AbortSignal} signal
 * @returns {Promise<{ solution: Solution, stops?: WireSquare[], mayHaveMoreStops?: boolean }>}
 */
export function explain(board, maxThrows, signal) {
  return call("Solve", { board, options: { maxThrows, explain: true } }, "solution", signal);
}

/**
 * @param {Board} board
 * @param {string[]} route
 * @param {AbortSignal} [signal]
 * @returns {Promise<{ verdict: string, steps?: Step[] }>}
 */
export function checkRoute(board, route, signal) {
  return call("CheckRoute", { board, route }, "verdict", signal);
}

/**
 * The review of the throws played, and the best finish if the game is still on.
 * @param {Board} board
 * @param {string[]} played
 * @param {AbortSignal} [signal]
 * @returns {Promise<Judgement>}
 */
export function hint(board, played, signal) {
  return call("Hint", { board, played, review: true }, "verdict", signal);
}

/**
 * @param {{ seed: number, width: number, height: number, difficulty: number }} wish
 * @returns {Promise<{ board: Board, solution: Solution }>}
 */
export function generate(wish) {
  return call("Generate", { ...wish, unique: true }, "board");
}

/**
 * Makes a call until it is answered, refused or aborted.
 * @param {string} method
 * @param {object} request
 * @param {string} field Every true answer has this field, which a proxy's own page has not. Empty if there is none.
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
async function call(method, request, field, signal) {
  const id = Symbol(method);
  const showWaiting = () => notify(id, notices.get(id) ?? "Waiting for the server…");
  const sign = BACKGROUND_METHODS.includes(method) ? undefined : setTimeout(showWaiting, WAITING_SIGN_MS);
  try {
    for (;;) {
      const token = keptToken();
      const { status, body } = await post(method, request, token, signal);
      signal?.throwIfAborted();
      if (status === 200 && (field ? body?.[field] : body)) {
        say("away", "");
        return body;
      }
      if (status === 401) {
        clearTimeout(sign);
        notify(id, undefined);
        if (token === keptToken()) await (tokenPrompt ??= askForToken(token !== ""));
      } else if (typeof body?.message === "string" && ![429, 503, 504].includes(status)) {
        throw new Refusal(`The server refused: ${body.message}.`);
      } else if (status >= 400 && status < 500 && ![408, 429].includes(status)) {
        throw new Refusal(`Something in front of the server refused the call, with HTTP status ${status}.`);
      } else {
        notify(id, `The server is ${status === 429 ? "busy" : "not answering"}. Trying again…`);
        say("away", HINTS_ARE_AWAY);
        await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE_MS));
      }
    }
  } finally {
    clearTimeout(sign);
    notify(id, undefined);
  }
}

/**
 * One try. The status is 0 if no answer came, and there is no body unless it is JSON.
 * @param {string} method
 * @param {object} request
 * @param {string} token
 * @param {AbortSignal} [signal]
 * @returns {Promise<{ status: number, body?: any }>}
 */
async function post(method, request, token, signal) {
  const attempt = new AbortController();
  const abort = () => attempt.abort();
  const timeout = setTimeout(abort, CALL_TIMEOUT_MS);
  signal?.throwIfAborted();
  signal?.addEventListener("abort", abort);
  const response = await fetch(`curling.v1.SolverService/${method}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(request),
    signal: attempt.signal,
  }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  clearTimeout(timeout);
  signal?.removeEventListener("abort", abort);
  return { status: response?.status ?? 0, body };
}

/**
 * @param {symbol} id
 * @param {string | undefined} notice
 */
function notify(id, notice) {
  if (notice) notices.set(id, notice);
  else notices.delete(id);
  say("connection", [...notices.values()].at(-1) ?? "");
}

/**
 * @param {boolean} wasWrong
 * @returns {Promise<void>}
 */
function askForToken(wasWrong) {
  const form = part("token-form");
  const input = find("token", HTMLInputElement);
  say("token-question", wasWrong ? "The server did not accept that token. Try another." : "This server needs a token.");
  form.hidden = false;
  input.value = "";
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      write("sessionStorage", "token", input.value.trim());
      keepingFocus("main", () => (form.hidden = true));
      tokenPrompt = undefined;
      resolve();
    };
  });
}
