// Keeps the solver's work. A tab keeps its own history, and the browser keeps each draft's latest text
// under a key of its own, so that no tab writes over another's.

import { writeBoard } from "./board.js";
import { amended, present } from "./history.js";
import { readLink } from "./link.js";
import { forgetSolverBoard, keptLink, keysFrom, read, remove, write } from "./storage.js";

/** @import { Board } from "./board.js" */
/** @import { History } from "./history.js" */

/**
 * `limit` is the field's text, and `chosen` the index of the board that is shown. A draft that `isDrawn`
 * holds no text of the user's own, and one that `isLink` has not been changed, so it is not kept.
 * @typedef {{ id: string, text: string, limit: string, chosen: number, isDrawn?: boolean, isLink?: boolean }} Draft
 */

const KEY = "draft.";

/** Across a reload, a tab keeps this many characters of the states before and after the present one. */
const MAX_HISTORY_TEXT = 500_000;

/** @returns {string} */
export function newId() {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

/**
 * @param {Board} board
 * @param {number | undefined} limit
 * @returns {Draft}
 */
export function draftOf(board, limit) {
  return { id: newId(), text: writeBoard(board), limit: String(limit ?? ""), chosen: 0, isDrawn: true };
}

/**
 * @param {any} value
 * @returns {value is Draft}
 */
function isDraft(value) {
  return [value?.id, value?.text, value?.limit].every((field) => typeof field === "string") && Number.isInteger(value.chosen);
}

/**
 * The drafts that the browser has, the latest first.
 * @returns {(Draft & { time: number })[]}
 */
export function keptDrafts() {
  const drafts = keysFrom(KEY).map((key) => /** @type {Draft & { time: number }} */ (read("localStorage", key)));
  return drafts.filter(isDraft).sort((one, other) => other.time - one.time);
}

/**
 * This tab's history, or else one that starts from the latest draft.
 * @returns {History<Draft>}
 */
export function loadHistory() {
  // Release 0.3.0 kept its one draft as a link.
  const old = readLink(keptLink("solve"));
  const draft = old?.board && { ...draftOf(old.board, old.limit), time: Date.now() };
  if (draft && write("localStorage", KEY + draft.id, draft)) forgetSolverBoard();
  const own = /** @type {History<Draft> | null} */ (read("sessionStorage", "history"));
  if (Array.isArray(own?.states) && own.states.every(isDraft) && own.states[own.at]) return own;
  return { states: [keptDrafts()[0] ?? { id: newId(), text: "", limit: "", chosen: 0 }], at: 0 };
}

/**
 * Gives the history as it was saved, and whether the browser had room for it.
 * @param {History<Draft>} history
 * @returns {{ history: History<Draft>, isSaved: boolean }}
 */
export function saveHistory(history) {
  let draft = present(history);
  let isSaved = true;
  if (!draft.isLink) {
    const kept = read("localStorage", KEY + draft.id);
    // Another tab has changed this draft, so from here on there are two.
    if (isDraft(kept) && history.states.every(({ text }) => text !== kept.text)) draft = { ...draft, id: newId() };
    if (draft.text.trim()) isSaved = write("localStorage", KEY + draft.id, { ...draft, time: Date.now() });
    else remove(KEY + draft.id);
  }
  const saved = amended(history, draft);
  const before = fitting(saved.states.slice(0, saved.at).reverse()).reverse();
  const states = [...before, draft, ...fitting(saved.states.slice(saved.at + 1))];
  // An older history must not come back in the place of one that did not fit.
  if (!write("sessionStorage", "history", { states, at: before.length })) write("sessionStorage", "history", null);
  return { history: saved, isSaved };
}

/**
 * Whether another tab has changed or emptied this draft since it was kept.
 * @param {Draft} draft
 * @returns {boolean}
 */
export function isOverwritten({ id, text, isLink }) {
  const kept = read("localStorage", KEY + id);
  return !isLink && text.trim() !== "" && !(isDraft(kept) && kept.text === text);
}

/** @param {string} id */
export function forgetDraft(id) {
  remove(KEY + id);
}

/**
 * @param {Draft[]} drafts
 * @returns {Draft[]}
 */
function fitting(drafts) {
  let room = MAX_HISTORY_TEXT;
  return drafts.filter(({ text }) => (room -= text.length) >= 0);
}
