// The moves of one game, which are made in order. Only a throw has to wait for the server.

import { isWon, keep, thrown } from "./game.js";
import { moved, present } from "./history.js";
import { DIRECTIONS } from "./scene.js";
import { count, describeThrow, way, whereabouts } from "./words.js";

/** @import { Game } from "./game.js" */
/** @import { Scene } from "./scene.js" */

/** After this long, the player is told that a throw is waiting. */
const PATIENCE_MS = 800;

export const ANOTHER_TRY = "Press R to play again, or Enter to go on.";

/** @type {Record<string, string>} */
const FAULTS = {
  VERDICT_BLOCKED: "a block touches the stone on that side.",
  VERDICT_OFF_BOARD: "the stone would slide off the edge.",
  VERDICT_OVER_LIMIT: "a game has at most 64 throws.",
};

export class MoveQueue {
  /**
   * A throw that is `sent` to the server becomes `overdue` when the player has been told that it waits.
   * @type {"idle" | "sent" | "overdue"}
   */
  state = "idle";

  /**
   * The moves that have yet to be made. The first may be the throw that has been sent.
   * @type {string[]}
   */
  moves = [];

  #calls = new AbortController();

  /**
   * @param {Game} game
   * @param {(scene: Scene) => void} listener
   */
  constructor(game, listener) {
    this.game = game;
    this.listener = listener;
  }

  /** @param {string} move A direction, `undo`, `redo` or `restart`. */
  add(move) {
    if (this.state === "overdue" && move === "undo") return this.#takeBackLast();
    this.moves.push(move);
    if (this.state === "overdue") this.#tellWaiting();
    if (this.state === "idle") this.#makeFirst();
  }

  #takeBackLast() {
    this.moves.pop();
    if (this.moves.length) return this.#tellWaiting();
    this.#calls.abort();
    this.#finish({ game: this.game, news: "The throw is cancelled." });
  }

  #tellWaiting() {
    const [waiting, ...behind] = this.moves;
    const rest = behind.length ? `, and ${count(behind.length, "more move")} after it. Undo takes back the last.` : ". Undo cancels it.";
    this.state = "overdue";
    this.listener({ game: this.game, news: `Your throw ${way(waiting)} is waiting${rest}`, isWarning: true, waiting });
  }

  async #makeFirst() {
    const { game, moves } = this;
    if (!DIRECTIONS.includes(moves[0]) || isWon(game)) return this.#finish(afterTravel(game, moves.shift()));
    this.state = "sent";
    this.#calls = new AbortController();
    const { signal } = this.#calls;
    const patience = setTimeout(() => this.#tellWaiting(), PATIENCE_MS);
    const scene = await afterThrow(game, moves[0], signal).catch(() => ({ game, news: "The server would not take that throw. Try again.", isWarning: true }));
    clearTimeout(patience);
    if (signal.aborted) return;
    moves.shift();
    this.#finish(scene);
  }

  /** @param {Scene} scene */
  #finish(scene) {
    this.game = scene.game ?? this.game;
    this.state = "idle";
    this.listener(scene);
    if (this.moves.length) this.#makeFirst();
  }
}

/**
 * @param {Game} game
 * @param {string} direction
 * @param {AbortSignal} signal
 * @returns {Promise<Scene>}
 */
async function afterThrow(game, direction, signal) {
  const next = await thrown(game, direction, signal);
  if (typeof next === "string") return { game, news: `You cannot throw ${way(direction)}: ${FAULTS[next]}`, isWarning: true, refused: direction };
  const { at } = next.history;
  return { game: next, news: "", spoken: describeThrow(at, direction, present(next.history).steps[at - 1]), isUnsaved: !keep(next) };
}

/**
 * The scene after a move along the game's history. Any other move that comes here is a throw in a game that is won.
 * @param {Game} game
 * @param {string} [move]
 * @returns {Scene}
 */
function afterTravel(game, move = "") {
  const { at } = game.history;
  /** @type {Record<string, [number, string]>} */
  const travels = { undo: [-1, `Throw ${at} is taken back.`], redo: [1, `Throw ${at + 1} is made again.`], restart: [-at, "The stone is back at the start."] };
  if (!travels[move]) return { game, news: ANOTHER_TRY };
  const [throws, news] = travels[move];
  const next = { ...game, history: moved(game.history, throws) };
  if (next.history.at === at) return { game, news: "" };
  return { game: next, news, spoken: whereabouts(game.board, present(next.history).steps), isUnsaved: !keep(next) };
}
