// What the browser keeps of a player. Every level, game and result has a key of its own, and is read
// just before it is changed, so that no tab writes over what another has won.

import { hint } from "./api.js";
import { fromCode, toCode } from "./board.js";
import { isWon, replay } from "./rules.js";
import { keysFrom, read, readMap, write } from "./storage.js";

/** @import { Board } from "./board.js" */

/**
 * A game stands after the first `at` of its throws, and the others can be redone.
 * @typedef {{ throws: string[], at: number }} KeptGame
 */

/**
 * `record` is the player's shortest win, and `fewest` the shortest that there is.
 * @typedef {{ record?: number, fewest?: number }} Result
 */

/**
 * @param {unknown} value
 * @returns {number | undefined}
 */
function positive(value) {
  return typeof value === "number" && Number.isInteger(value) && value > 0 ? value : undefined;
}

/**
 * @param {unknown} value
 * @returns {value is string[]}
 */
function isRoute(value) {
  return Array.isArray(value) && value.every((name) => typeof name === "string" && /^DIRECTION_(UP|RIGHT|DOWN|LEFT)$/.test(name));
}

/**
 * The player's place: the first level after the longest run of won levels, or after the later run in a tie.
 * @returns {number}
 */
export function keptPlace() {
  let longest = { place: 1, length: 0 };
  let place = 0;
  for (const level of keptLevels()) {
    if (level < place) continue;
    place = firstUnwon(level);
    if (place - level >= Math.max(longest.length, 1)) longest = { place, length: place - level };
  }
  return longest.place;
}

/**
 * @param {number} from
 * @returns {number}
 */
export function firstUnwon(from) {
  let level = from;
  while (resultOf(keptBoard(level)).record) level++;
  return level;
}

/**
 * A level's board is kept, since an upgrade may design another.
 * @param {number} level
 * @returns {Board | undefined}
 */
export function keptBoard(level) {
  return fromCode(read("localStorage", `level.${level}`));
}

/**
 * The first board that a level gets stays its board.
 * @param {number} level
 * @param {Board} board
 */
export function keepBoard(level, board) {
  if (!keptBoard(level)) write("localStorage", `level.${level}`, toCode(board));
}

/**
 * The levels whose boards are kept, in order.
 * @returns {number[]}
 */
export function keptLevels() {
  return keysFrom("level.").flatMap((key) => positive(Number(key.slice("level.".length))) ?? []).sort((one, other) => one - other);
}

/**
 * @param {Board} board
 * @returns {number | undefined}
 */
export function levelWith(board) {
  return keptLevels().find((level) => read("localStorage", `level.${level}`) === toCode(board));
}

/**
 * @param {Board} board
 * @returns {KeptGame | undefined}
 */
export function keptGame(board) {
  const { throws, at } = Object(read("localStorage", `game.${toCode(board)}`));
  return isRoute(throws) ? { throws, at: Math.min(positive(at) ?? 0, throws.length) } : undefined;
}

/**
 * @param {Board} board
 * @param {KeptGame} game
 * @returns {boolean} Whether the browser took it.
 */
export function keepGame(board, game) {
  return write("localStorage", `game.${toCode(board)}`, game);
}

/**
 * @param {Board | undefined} board
 * @returns {Result}
 */
export function resultOf(board) {
  const { record, fewest } = Object(board && read("localStorage", `result.${toCode(board)}`));
  return { record: positive(record), fewest: positive(fewest) };
}

/**
 * Adds to a board's result. A record gives way only to a better one.
 * @param {Board} board
 * @param {Result} news
 */
export function keepResult(board, news) {
  const old = resultOf(board);
  const record = positive(Math.min(old.record ?? Infinity, news.record ?? Infinity));
  const fewest = news.fewest ?? old.fewest;
  if (record !== old.record || fewest !== old.fewest) write("localStorage", `result.${toCode(board)}`, { record, fewest });
}

/**
 * The storage's first layout had one list of levels and one of games, and no results. This takes over whatever is new
 * or better in them, and leaves them as they are.
 * @param {() => void} onPar Told when the server has given the par of a level that was won then.
 */
export function migrateProgress(onPar) {
  /** @type {Map<number, Board>} */
  const levels = new Map();
  for (const [level, code] of readMap("levels")) {
    const board = fromCode(code);
    // That layout could hold one level's board under a second number too. Such a copy is skipped.
    if (!board || !positive(level) || (levelWith(board) ?? level) !== level) continue;
    levels.set(Number(level), board);
    keepBoard(Number(level), board);
  }

  for (const [code, throws] of readMap("games")) {
    const board = fromCode(code);
    if (!board || !isRoute(throws) || !throws.length) continue;
    if (isWon(replay(board, throws))) keepResult(board, { record: throws.length });
    if (!keptGame(board)) keepGame(board, { throws, at: throws.length });
  }

  // The two layouts may hold different boards for one level. A board that is won takes the place of one that is not.
  for (const [level, board] of levels) {
    const { record, fewest } = resultOf(board);
    if (record && !resultOf(keptBoard(level)).record) write("localStorage", `level.${level}`, toCode(board));
    // If the server refuses, the next visit asks again.
    if (record && !fewest) hint(board, []).then(({ solution }) => keepResult(board, { fewest: solution?.throws })).then(onPar, () => {});
  }
}
