// The page's address, such as `#v=1&view=play&level=4&board=3x2-201030`. It carries the board itself,
// so it outlives any upgrade of the server.

import { fromCode, toCode } from "./board.js";
import { keepLink } from "./storage.js";

/** @import { Board } from "./board.js" */

/** @typedef {{ view: "solve" | "play", board?: Board, level?: number, limit?: number }} Link */

const VERSION = "1";

/**
 * Leaves out whatever is garbled, and gives nothing for another version's link.
 * @param {string} hash
 * @returns {Link | undefined}
 */
export function readLink(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const view = fields.get("view");
  if (fields.get("v") !== VERSION || (view !== "solve" && view !== "play")) return undefined;
  const number = (/** @type {string} */ name) => Number(/^[1-9]\d{0,3}$/.exec(fields.get(name) ?? "")) || undefined;
  return { view, board: fromCode(fields.get("board")), level: number("level"), limit: number("limit") };
}

/**
 * @param {Link} link
 * @returns {string}
 */
export function writeLink({ view, board, level, limit }) {
  const fields = Object.entries({ v: VERSION, view, level, limit, board: board && toCode(board) });
  return `#${fields.flatMap(([name, value]) => (value ? `${name}=${value}` : [])).join("&")}`;
}

/**
 * Remembers where a view stands, and shows that in the address unless the other view is open by now.
 * @param {Link} link
 */
export function showLink(link) {
  if (document.getElementById(link.view)?.hidden) return;
  history.replaceState(null, "", writeLink(link));
  keepLink(link.view, writeLink(link));
}
