// What the page keeps in the browser. Each key names its format's version. Anything garbled counts as absent.

import { fromCode, toCode } from "./board.js";

/** @import { Board } from "./board.js" */

const PREFIX = "curling.v1.";

/** Only this many games keep their throws, the latest ones. */
const MAX_GAMES = 200;

/**
 * A browser may refuse storage, so this copy serves until the page is closed.
 * @type {Map<string, unknown>}
 */
const unsaved = new Map();

/**
 * @param {"localStorage" | "sessionStorage"} store
 * @param {string} key
 * @returns {unknown}
 */
export function read(store, key) {
  try {
    return unsaved.get(key) ?? JSON.parse(window[store].getItem(PREFIX + key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {"localStorage" | "sessionStorage"} store
 * @param {string} key
 * @param {unknown} value
 * @returns {boolean} Whether the browser took it.
 */
export function write(store, key, value) {
  try {
    window[store].setItem(PREFIX + key, JSON.stringify(value));
    unsaved.delete(key);
    return true;
  } catch {
    unsaved.set(key, value);
    return false;
  }
}

/** @param {string} key */
export function remove(key) {
  unsaved.delete(key);
  if (keysFrom(key).length) localStorage.removeItem(PREFIX + key);
}

/**
 * The keys in lasting storage that start like this.
 * @param {string} start
 * @returns {string[]}
 */
export function keysFrom(start) {
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX + start) ? key.slice(PREFIX.length) : []));
  } catch {
    return [];
  }
}

/**
 * A list of pairs, as a map.
 * @param {string} key
 * @returns {Map<unknown, unknown>}
 */
function readMap(key) {
  const pairs = read("localStorage", key);
  return new Map(Array.isArray(pairs) ? pairs.filter(Array.isArray).map(([name, value]) => [name, value]) : []);
}

/**
 * The token lasts only as long as its tab.
 * @returns {string}
 */
export function keptToken() {
  const token = read("sessionStorage", "token");
  return typeof token === "string" && /^[ -~]+$/.test(token) ? token : "";
}

/** @param {string} token */
export function keepToken(token) {
  write("sessionStorage", "token", token);
}

/**
 * The levels that have been opened, by number. Their boards are kept, since an upgrade may design others.
 * @returns {Map<number, Board>}
 */
export function keptLevels() {
  const levels = new Map();
  for (const [number, code] of readMap("levels")) {
    const board = fromCode(code);
    if (board && Number.isInteger(number) && Number(number) > 0) levels.set(number, board);
  }
  return levels;
}

/**
 * @param {number} number
 * @param {Board} board
 */
export function keepLevel(number, board) {
  write("localStorage", "levels", [...readMap("levels").set(number, toCode(board))]);
}

/**
 * @param {Board} board
 * @returns {string[]}
 */
export function keptThrows(board) {
  const played = readMap("games").get(toCode(board));
  const isThrow = (/** @type {unknown} */ name) => typeof name === "string" && /^DIRECTION_(UP|RIGHT|DOWN|LEFT)$/.test(name);
  return Array.isArray(played) && played.every(isThrow) ? played : [];
}

/**
 * @param {Board} board
 * @param {string[]} played
 */
export function keepThrows(board, played) {
  const games = readMap("games");
  games.delete(toCode(board));
  write("localStorage", "games", [...games.set(toCode(board), played)].slice(-MAX_GAMES));
}

/**
 * The latest link of a view, or of either.
 * @param {"solve" | "play" | "either"} view
 * @returns {string}
 */
export function keptLink(view) {
  const link = readMap("links").get(view);
  return typeof link === "string" ? link : "";
}

/**
 * @param {"solve" | "play"} view
 * @param {string} link
 */
export function keepLink(view, link) {
  write("localStorage", "links", [...readMap("links").set(view, link).set("either", link)]);
}

/** The solver's board is among the drafts from now on. */
export function forgetSolverBoard() {
  const links = readMap("links");
  links.delete("solve");
  write("localStorage", "links", [...links]);
}
