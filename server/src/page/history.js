// A list of states, and the present one among them. Undo and redo only move along it.

/**
 * @template State
 * @typedef {{ states: State[], at: number }} History
 */

/** A history forgets its oldest states beyond this many. */
const MAX_STATES = 1000;

/**
 * @template State
 * @param {History<State>} history
 * @returns {State}
 */
export function present({ states, at }) {
  return states[at];
}

/**
 * @template State
 * @param {History<State>} history
 * @param {State} state
 * @returns {History<State>}
 */
export function followedBy({ states, at }, state) {
  const kept = [...states.slice(0, at + 1), state].slice(-MAX_STATES);
  return { states: kept, at: kept.length - 1 };
}

/**
 * Changes the present state, and makes no step of that.
 * @template State
 * @param {History<State>} history
 * @param {State} state
 * @returns {History<State>}
 */
export function amended({ states, at }, state) {
  return { states: states.with(at, state), at };
}

/**
 * @template State
 * @param {History<State>} history
 * @param {number} steps
 * @returns {History<State>}
 */
export function moved({ states, at }, steps) {
  return { states, at: Math.max(0, Math.min(at + steps, states.length - 1)) };
}
