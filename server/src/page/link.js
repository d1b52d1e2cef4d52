// The page's address, such as `#v=1&view=play&level=4&board=3x2-201030`. It carries the board itself,
// so it outlives any upgrade of the server.

import { fromCode, toCode } from "./board.js";
import { readMap, write } from "./storage.js";

/** @import { Board } from "./board.js" */

/** @typedef {{ view: "solve" | "play", board?: Board, level?: number, limit?: number }} Link */

const VERSION = "1";

/** Safari throws once the address has changed a hundred times in half a minute. So each change costs this pause. */
const ADDRESS_PAUSE_MS = 400;

/** Back must lead to the right draft or game, so a change of those may come this much early. Later changes make up for it. */
const HURRY_MS = 2000;

let pausedUntil = 0;

/** The timer of the one link that is waiting to be shown. */
let timer = 0;

/**
 * The address that the page last opened or wrote. After Back or a click on a link, the address changes a moment before
 * `hashchange` tells the page. An answer that arrives in that moment must not write the old view over the new address.
 */
let knownAddress = location.hash;

addEventListener("hashchange", () => {
  knownAddress = location.hash;
  clearTimeout(timer);
});

/**
 * Leaves out whatever is garbled, and gives nothing for another version's link.
 * @param {string} hash
 * @returns {Link | undefined}
 */
export function readLink(hash) {
  // A link in a sentence often takes the punctuation after it along.
  const fields = new URLSearchParams(hash.slice(1).replace(/([.,;:!?)\]'"]|%22|%3E)+$/, ""));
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
 * Whether an address was meant to carry a board, but is cut short or garbled.
 * @param {string} hash
 * @returns {boolean}
 */
export function isBroken(hash) {
  const link = readLink(hash);
  return hash.length > 1 && (!link || (!link.board && /&(b|limit)/.test(hash)));
}

/**
 * Remembers the view, and shows where it stands in the address, unless the other view is open by now.
 * The browser's history also gets the `subject`, which names the draft or the game. So Back leads to the whole draft,
 * and not only to its board.
 * @param {Link} link
 * @param {string} [subject]
 */
export function showLink(link, subject) {
  if (document.getElementById(link.view)?.hidden) return;
  // Only the view is remembered. On the next visit, the solver opens the draft that was last open, and the game the
  // player's place.
  const plain = writeLink({ view: link.view });
  write("localStorage", "links", [...readMap("links").set(link.view, plain).set("either", plain)]);
  clearTimeout(timer);
  const wait = pausedUntil - performance.now() - (subject === subjectOfAddress() ? 0 : HURRY_MS);
  if (wait > 0) timer = setTimeout(changeAddress, wait, link, subject);
  else changeAddress(link, subject);
}

/**
 * Starts a new entry in the browser's history, so that Back returns to what is open now.
 * @param {Link} link
 */
export function pushLink(link) {
  history.pushState(null, "", writeLink(link));
  knownAddress = location.hash;
}

/**
 * The draft or the game that was open when this tab last showed the present address.
 * @returns {string | undefined}
 */
export function subjectOfAddress() {
  return history.state?.draftId;
}

/**
 * @param {Link} link
 * @param {string} [subject]
 */
function changeAddress(link, subject) {
  if (location.hash !== knownAddress) return;
  if (writeLink(link) === location.hash && subject === subjectOfAddress()) return;
  pausedUntil = Math.max(pausedUntil, performance.now()) + ADDRESS_PAUSE_MS;
  history.replaceState({ draftId: subject }, "", writeLink(link));
  knownAddress = location.hash;
}
