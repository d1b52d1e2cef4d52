// Keeps the solver's work. A draft is saved in place, but if that would lose most of what it held, the fuller version
// stays as a draft of its own. Each tab remembers which text it last wrote to each draft. If it finds any other text
// there, another tab has changed the draft, and this tab's version goes on as a second one.

import { writeBoard } from "./board.js";
import { say } from "./dom.js";
import { present } from "./history.js";
import { readLink } from "./link.js";
import { LEAST_WORK, fullness, hasLostMost, sharedEnds } from "./loss.js";
import { forgetDrafts, isDraft, keepDraft, keptDraft, keptDrafts } from "./shelf.js";
import { keptLink, read, write } from "./storage.js";

/** @import { Board } from "./board.js" */
/** @import { History } from "./history.js" */

/**
 * `limit` is the text of the limit's field, and `chosen` the index of the board that is shown. `isDrawn` means that
 * the user has drawn the board, and typed none of its text. A board from a link or from "New board" `isPristine`
 * until it is changed, and is not stored. `name` is that of the file, and `fullest` an earlier text that held more.
 * A version that was kept from loss has the id of its `source`.
 * @typedef {{ id: string, text: string, limit: string, chosen: number, isDrawn?: boolean, isPristine?: boolean,
 *   name?: string, fullest?: string, source?: string }} Draft
 */

/** Across a reload, a tab keeps this many characters of the states before and after the present one. */
const MAX_HISTORY_TEXT = 500_000;

/**
 * For each draft, the checksum of the text that this tab last wrote to it or opened from it.
 * @type {Map<string, number>}
 */
let lastSeen = new Map();

/** @returns {string} */
function newId() {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

/**
 * @param {Board} board
 * @param {number} [limit]
 * @returns {Draft}
 */
export function draftOf(board, limit) {
  return { ...blankDraft(), text: writeBoard(board), limit: String(limit ?? ""), isDrawn: true, isPristine: true };
}

/** @returns {Draft} */
export function blankDraft() {
  return { id: newId(), text: "", limit: "", chosen: 0, isDrawn: false, isPristine: false, name: undefined, source: undefined };
}

/**
 * This tab's history, or else one that starts from the latest draft.
 * @returns {History<Draft>}
 */
export function loadHistory() {
  // The storage's first layout kept its one draft as a link, which the view's next link replaces.
  const old = readLink(keptLink("solve"));
  if (old?.board) store({ ...draftOf(old.board, old.limit), isPristine: false });
  const { states, at, seen } = Object(read("sessionStorage", "history"));
  if (!Array.isArray(states) || !states.every(isDraft) || !states[at]) return { states: [{ ...(keptDrafts()[0] ?? blankDraft()), fullest: undefined }], at: 0 };
  lastSeen = new Map(Array.isArray(seen) ? seen.filter(Array.isArray).map(([id, sum]) => [id, sum]) : []);
  return { states, at };
}

/**
 * Saves the present draft and the tab's history. In the history that it gives, that draft may have another id.
 * @param {History<Draft>} history
 * @returns {History<Draft>}
 */
export function saveHistory(history) {
  const saved = isChangedElsewhere(present(history)) ? separated(history, present(history).id) : history;
  const draft = present(saved);
  saveDraft(draft);
  const before = fitting(saved.states.slice(0, saved.at).reverse()).reverse();
  const states = [...before, draft, ...fitting(saved.states.slice(saved.at + 1))];
  const seen = [...lastSeen].filter(([id]) => states.some((state) => state.id === id));
  // If the history does not fit in the storage, remove the older one there. Otherwise a reload would bring that back.
  if (!write("sessionStorage", "history", { states, at: before.length, seen })) write("sessionStorage", "history", null);
  return saved;
}

/** @param {Draft} draft */
function saveDraft(draft) {
  const kept = keptDraft(draft.id);
  const sum = checksum(draft.text);
  // A draft that was deleted comes back only if its text is changed.
  const isDeleted = !kept && lastSeen.get(draft.id) === sum;
  lastSeen.set(draft.id, sum);
  const isSame = kept?.text === draft.text && kept.limit === draft.limit && kept.chosen === draft.chosen && kept.name === draft.name;
  if (isDeleted || isSame) return;
  const fullest = kept && keepLostVersions(kept, draft.text);
  if (draft.isPristine || draft.text.trim().length < LEAST_WORK) forgetDrafts([draft.id]);
  else store({ ...draft, fullest });
}

/**
 * Before a stored draft gives way to `text`, makes a draft of its latest and of its fullest version, if `text` has lost
 * most of that. Gives the fullest version if that must still be remembered.
 * @param {Draft} kept
 * @param {string} text
 * @returns {string | undefined}
 */
function keepLostVersions(kept, text) {
  const { id, fullest = kept.text } = kept;
  for (const version of new Set([kept.text, fullest])) {
    // A text that is deleted bit by bit loses most of itself again and again. Its first version covers the later ones.
    const covers = (/** @type {Draft} */ other) => other.source === id && sharedEnds(other.text, version) === version;
    if (hasLostMost(version, text) && !keptDrafts().some(covers)) store({ ...kept, id: newId(), source: id, text: version, fullest: undefined });
  }
  const isFuller = (fullness(fullest).marks - fullness(text).marks || fullest.length - text.length) > 0;
  return isFuller && !hasLostMost(fullest, text) ? fullest : undefined;
}

/** @param {Draft} draft */
async function store(draft) {
  if (!(await keepDraft({ ...draft, time: Date.now() }))) say("notice", "The browser would not store this draft, so keep a copy of your own.");
}

/**
 * Whether saving this draft would write over another tab's work.
 * @param {Draft} draft
 * @returns {boolean}
 */
export function isChangedElsewhere({ id, text }) {
  const kept = keptDraft(id);
  return kept !== undefined && kept.text !== text && checksum(kept.text) !== lastSeen.get(id);
}

/**
 * Gives a draft a new id in every state of the history. After that, neither an edit nor an undo in this tab can
 * overwrite the stored draft with the old id.
 * @param {History<Draft>} history
 * @param {string} id
 * @returns {History<Draft>}
 */
function separated({ states, at }, id) {
  const ownId = newId();
  return { states: states.map((state) => (state.id === id ? { ...state, id: ownId } : state)), at };
}

/**
 * Makes a history ready to go on with a draft as it is stored now.
 * @param {History<Draft>} history
 * @param {Draft} kept
 * @returns {History<Draft>}
 */
export function readyToOpen(history, kept) {
  return lastSeen.get(kept.id) === checksum(kept.text) ? history : separated(history, kept.id);
}

/**
 * Takes deleted drafts out of a history, so that no undo or reload brings them back.
 * @param {History<Draft>} history
 * @param {string[]} ids
 * @returns {History<Draft>}
 */
export function without({ states, at }, ids) {
  const isLeft = (/** @type {Draft} */ { id }) => !ids.includes(id);
  const before = states.slice(0, at).filter(isLeft);
  const open = isLeft(states[at]) ? states[at] : blankDraft();
  return { states: [...before, open, ...states.slice(at + 1).filter(isLeft)], at: before.length };
}

/**
 * The 32-bit FNV-1a hash.
 * @param {string} text
 * @returns {number}
 */
function checksum(text) {
  let sum = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) sum = Math.imul(sum ^ text.charCodeAt(index), 0x01000193);
  return sum;
}

/**
 * @param {Draft[]} drafts
 * @returns {Draft[]}
 */
function fitting(drafts) {
  let room = MAX_HISTORY_TEXT;
  return drafts.filter(({ text }) => (room -= text.length) >= 0);
}
