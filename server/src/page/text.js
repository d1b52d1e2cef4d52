// A draft's text, as the server has read it. The page has no grammar of its own.

import { JUDGE_LIMIT } from "./answers.js";
import { readBoards } from "./api.js";
import { writeBoard } from "./board.js";

/** @import { TextEntry } from "./api.js" */
/** @import { Board } from "./board.js" */

/**
 * With `nextLine`, the entries from that line on were left out.
 * @typedef {{ text: string, entries: TextEntry[], nextLine?: number }} Reading
 */

/** The server takes no larger request. The rest is room for the JSON around the text. */
const MAX_TEXT_BYTES = (4 << 20) - 100;

const EXAMPLE = { width: 9, height: 7, cells: "001000000100103100000100000000000011001000000001110001211000100" };

/**
 * Has the server read a text, or as many of its lines as one request holds.
 * @param {string} text
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reading>}
 */
export async function readText(text, signal) {
  // In JSON a tab takes two bytes. Outside a table, the server reads it as a space.
  let sent = /cells/i.test(text) ? text : text.replaceAll("\t", " ");
  for (let size; (size = new Blob([JSON.stringify(sent)]).size) > MAX_TEXT_BYTES; ) {
    sent = sent.slice(0, Math.floor((sent.length * MAX_TEXT_BYTES) / size) - 1);
  }
  const { entries = [], nextLine } = await readBoards(sent, signal);
  // If we sent only the start of the text, its last entry may be cut off. So that entry counts as unread too.
  return { text, entries, nextLine: nextLine ?? (sent.length < text.length ? (entries.pop()?.line ?? 1) : undefined) };
}

/**
 * A judge file of one board. An empty last row of two squares would be taken for the file's end, unless that follows.
 * @param {Board} board
 * @returns {string}
 */
export function fileOf(board) {
  return writeBoard(board).replace(/\n0 0\n$/, "$&0 0\n");
}

/**
 * What the server would make of a judge file of one board. An empty text stands for an example, to be drawn on.
 * @param {string} text
 * @param {Board} board
 * @returns {Reading}
 */
export function readingOfOne(text, board = EXAMPLE) {
  return { text, entries: [{ kind: "TEXT_ENTRY_KIND_BOARD", line: 1, lastLine: 1 + board.height, board, maxThrows: JUDGE_LIMIT }] };
}

/**
 * The entries that have a place among the answers.
 * @param {Reading} reading
 * @returns {TextEntry[]}
 */
export function boardsOf({ entries }) {
  return entries.filter(({ kind }) => kind === "TEXT_ENTRY_KIND_BOARD" || kind === "TEXT_ENTRY_KIND_INVALID");
}

/**
 * How many lines at the end of the text were not read.
 * @param {Reading} reading
 * @returns {number}
 */
export function unreadLines({ text, entries, nextLine }) {
  const last = entries.at(-1);
  const firstUnread = nextLine ?? (last?.kind === "TEXT_ENTRY_KIND_ERROR" ? last.line : Infinity);
  return Math.max(0, text.trimEnd().split("\n").length + 1 - firstUnread);
}

/**
 * Writes `board` over the lines of one entry, and leaves all other text as it is. It gives nothing unless those lines
 * hold just that board, as in a judge file or as plain JSON. Anything more could be lost, or become untrue.
 * @param {Reading} reading
 * @param {TextEntry} entry
 * @param {Board} board
 * @returns {Reading | undefined}
 */
export function withBoard({ text, entries, nextLine }, entry, board) {
  const { line, lastLine = line } = entry;
  const { width = 0, height = 0, cells = "" } = entry.board ?? {};
  const lines = (text.trim() ? text : writeBoard(EXAMPLE)).split("\n");
  const old = lines.slice(line - 1, lastLine).join("").replace(/\s/g, "");
  // A row of a table can look like a judge file's board, but then it has no limit.
  const isJudged = entry.maxThrows === JUDGE_LIMIT && old === `${width}${height}${cells}`;
  if (!isJudged && old !== JSON.stringify({ width, height, cells })) return undefined;
  const written = isJudged ? writeBoard(board).trimEnd().split("\n") : [JSON.stringify({ width: board.width, height: board.height, cells: board.cells })];
  const added = written.length - (lastLine - line + 1);
  const isLast = !lines.slice(lastLine).some((below) => below.trim());
  lines.splice(line - 1, lastLine - line + 1, ...(isJudged && isLast ? fileOf(board).trimEnd().split("\n") : written));
  const shift = (/** @type {number | undefined} */ number) => (number && number > lastLine ? number + added : number);
  const changed = { ...entry, lastLine: lastLine + added, board };
  const shifted = (/** @type {TextEntry} */ other) => ({ ...other, line: shift(other.line) ?? 0, lastLine: shift(other.lastLine) });
  return { text: lines.join("\n"), entries: entries.map((other) => (other === entry ? changed : shifted(other))), nextLine: shift(nextLine) };
}
