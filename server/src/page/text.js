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

/** The fields of a record that tell of its board's solution, and so are outdated by a change to the board. */
const LABELS = "throws|route|difficulty";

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
 * An empty text stands for an example, which is there to be drawn on.
 * @param {string} text
 * @returns {Reading | undefined}
 */
export function readingOfEmpty(text) {
  return text.trim() ? undefined : { text, entries: [{ kind: "TEXT_ENTRY_KIND_BOARD", line: 1, lastLine: 1, board: EXAMPLE, maxThrows: JUDGE_LIMIT }] };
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
 * Writes `board` over the lines of one entry, and leaves all other text as it is. Gives nothing if those
 * lines hold something else that would be lost, or are a table's row whose labels would become untrue.
 * @param {Reading} reading
 * @param {TextEntry} entry
 * @param {Board} board
 * @returns {Reading | undefined}
 */
export function withBoard({ text, entries, nextLine }, entry, board) {
  const { line, lastLine = line } = entry;
  const overlaps = (/** @type {TextEntry} */ other) => other.line <= lastLine && (other.lastLine ?? other.line) >= line;
  if (nextLine === lastLine || boardsOf({ text, entries }).filter(overlaps).length > 1) return undefined;
  const lines = (text.trim() ? text : "\n").split("\n");
  const header = lines.slice(0, line - 1).findLast((above) => /^[^{]*\bcells\b/i.test(above)) ?? "";
  const written = rewritten(lines.slice(line - 1, lastLine).join("\n"), header, entry, board)?.split("\n");
  if (!written) return undefined;
  const added = written.length - (lastLine - line + 1);
  lines.splice(line - 1, lastLine - line + 1, ...written);
  const shift = (/** @type {number | undefined} */ number) => (number && number > lastLine ? number + added : number);
  const changed = { ...entry, lastLine: lastLine + added, board };
  const shifted = (/** @type {TextEntry} */ other) => ({ ...other, line: shift(other.line) ?? 0, lastLine: shift(other.lastLine) });
  return { text: lines.join("\n"), entries: entries.map((other) => (other === entry ? changed : shifted(other))), nextLine: shift(nextLine) };
}

/**
 * @param {string} text The lines of `entry`.
 * @param {string} header That of the latest table above them, if there is one.
 * @param {TextEntry} entry
 * @param {Board} board
 * @returns {string | undefined}
 */
function rewritten(text, header, { board: old }, board) {
  if (/^[\s[,]*\{/.test(text)) return asLevel(text, board);
  if (!header && !/[^\P{L}e]/iu.test(text)) return writeBoard(board).trimEnd();
  if (new RegExp(`\\b(${LABELS})`, "i").test(header)) return undefined;
  // In a table's row, or behind a label, only the cells can be found without a grammar.
  const parts = old?.width === board.width && old.height === board.height ? text.split(old.cells) : [];
  return parts.length === 2 ? parts.join(board.cells) : undefined;
}

/**
 * A level stays JSON, without its labels, and with its other keys as they were written.
 * @param {string} json
 * @param {Board} board
 * @returns {string | undefined}
 */
function asLevel(json, board) {
  const label = String.raw`"(${LABELS})"\s*:\s*("[^"]*"|\[[^\]]*\]|[^,}\s]*)`;
  let level = json.replace(new RegExp(`${label}\\s*,\\s*`, "gi"), "").replace(new RegExp(`,\\s*${label}`, "gi"), "");
  for (const [key, value] of Object.entries(board)) {
    const parts = level.split(new RegExp(`("${key}"\\s*:\\s*)[^,}\\n]*`));
    if (parts.length !== 3) return undefined;
    level = parts[0] + parts[1] + JSON.stringify(value) + parts[2];
  }
  return level;
}
