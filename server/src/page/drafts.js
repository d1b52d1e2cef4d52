// The draft that this tab has open, and all that the user can do to it. Each piece of work has one draft, which is never
// empty: emptying the text leaves the draft for an empty page, and a text on an empty page begins another.

import { edited, stepped } from "./history.js";
import { isDraft, keptDrafts, onDraftsChanged, replaceDrafts } from "./shelf.js";
import { read, write } from "./storage.js";

/** @import { Draft } from "./shelf.js" */

const MAX_LOOSE_DRAFTS = 20;

/** Loose drafts last only as long as their tab, for Undo and for Back. */
let loose = [read("sessionStorage", "loose-drafts")].flat().filter(isDraft);

/** @type {Draft} */
let open;

/**
 * Undo goes on from the start of a piece of work to the previous one. These are the ones that it has left, for Redo.
 * @type {string[]}
 */
let left = [];

/**
 * Changes with the same cause, such as the squares of one drag, are one step. It is taken from the `base`, or else it
 * has begun the draft.
 * @type {{ cause?: unknown, base?: Draft }}
 */
let step = {};

let listener = () => {};

/** @returns {string} */
function newId() {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

/**
 * @param {string} [work]
 * @returns {Draft}
 */
function emptyPage(work = newId()) {
  return { id: newId(), work, text: "", limit: "", chosen: 0, isLoose: true, time: Date.now(), undo: [], redo: [] };
}

/**
 * A version, or else the one that has taken its place.
 * @param {{ id?: string, work?: string }} wanted
 * @returns {Draft | undefined}
 */
export function findDraft({ id, work }) {
  const drafts = [...keptDrafts(), ...loose];
  return drafts.find((draft) => draft.id === id) ?? drafts.find((draft) => draft.work === work);
}

/**
 * A tab starts with the draft that it had open, or else with the one that was last open in any tab.
 * @returns {Draft}
 */
export function present() {
  if (open) return open;
  const places = [read("sessionStorage", "open-draft"), read("localStorage", "last-draft")].map(Object);
  const place = places.find(findDraft);
  left = Array.isArray(place?.left) ? place.left : [];
  return (open = findDraft(place ?? {}) ?? keptDrafts()[0] ?? emptyPage());
}

/**
 * Opens a draft as it is. If it is gone, an empty page stands in for it.
 * @param {{ id?: string, work?: string }} wanted
 * @param {string[]} [stillLeft]
 */
export function openDraft(wanted, stillLeft = []) {
  open = findDraft(wanted) ?? emptyPage(wanted.work);
  left = stillLeft;
  step = {};
  const place = { id: open.id, work: open.work, left };
  write("sessionStorage", "open-draft", place);
  if (!open.isLoose) write("localStorage", "last-draft", place);
  listener();
}

/**
 * Stores a new version of the open draft, or the first of a new one.
 * @param {Draft} draft
 * @returns {Draft}
 */
function stored(draft) {
  const next = { ...draft, id: newId() };
  loose = [...(next.isLoose ? [next] : []), ...loose.filter(({ work }) => work !== next.work)].slice(0, MAX_LOOSE_DRAFTS);
  write("sessionStorage", "loose-drafts", loose);
  replaceDrafts(next.work === open.work ? [open.id] : [], next.isLoose ? [] : [next]);
  return next;
}

/** @returns {string} A limit that was typed on an empty page stays for the text that comes. */
function limitToKeep() {
  return open.text.trim() ? "" : open.limit;
}

/**
 * Begins a piece of work.
 * @param {Partial<Draft> & { text: string }} fields
 * @param {unknown} [cause]
 */
export function begin(fields, cause) {
  openDraft(stored({ ...emptyPage(), previous: open.work, limit: limitToKeep(), isLoose: !fields.text.trim(), ...fields }));
  step = { cause };
}

/**
 * Opens the draft that has a file's text, or else begins one.
 * @param {string} file
 * @param {string} [name]
 */
export function openText(file, name) {
  const text = file.replace(/\r\n?/g, "\n");
  const limit = limitToKeep();
  const equal = [open, ...keptDrafts()].find((draft) => !draft.isLoose && draft.text === text);
  if (!equal) return begin({ text, name });
  openDraft(equal);
  if (name && name !== equal.name) amend({ name });
  if (limit) change({ limit });
}

/**
 * Changes the text or the limit, as a step that can be undone.
 * @param {Partial<Draft>} fields
 * @param {unknown} [cause]
 */
export function change(fields, cause) {
  const { text = open.text, limit = open.limit } = fields;
  if (text === open.text && limit === open.limit) return;
  if (!open.text.trim()) return text.trim() ? begin({ ...fields, text }, cause) : amend(fields);
  const base = cause && cause === step.cause ? step.base : open;
  if (!text.trim()) {
    // A text that was deleted letter by letter stays as it was before the first of them.
    if (base && base !== open) stored(base);
    return begin({ text });
  }
  const changed = { ...fields, isLoose: false, time: Date.now() };
  openDraft(stored(base ? edited(base, changed) : { ...open, ...changed }));
  step = { cause, base };
}

/**
 * Changes the open draft, and makes no step of that.
 * @param {Partial<Draft>} fields
 */
export function amend(fields) {
  openDraft(stored({ ...open, ...fields }), left);
}

/**
 * @param {"undo" | "redo"} way
 * @returns {boolean}
 */
export function canGo(way) {
  return open[way].length > 0 || Boolean(way === "undo" ? open.previous : left.length);
}

/** @param {"undo" | "redo"} way */
export function go(way) {
  if (open[way].length) amend(stepped(open, way));
  else if (way === "undo" && open.previous) openDraft({ work: open.previous }, [...left, open.work]);
  else if (way === "redo" && left.length) openDraft({ work: left.at(-1) }, left.slice(0, -1));
}

/** @param {string[]} ids */
export function forget(ids) {
  replaceDrafts(ids, []);
  openDraft(open);
}

/**
 * Calls `newListener` after each change to the open draft or to the stored ones. This tab follows what others store.
 * @param {() => void} newListener
 */
export function onDraftChanged(newListener) {
  listener = newListener;
  onDraftsChanged(() => {
    if (!open) return;
    const latest = findDraft(open) ?? (open.isLoose ? open : emptyPage());
    if (latest !== open) step = {};
    open = latest;
    listener();
  });
}
