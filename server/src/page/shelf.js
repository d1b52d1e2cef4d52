// Where the drafts are stored. They share `localStorage` with the game, so they may use only a part of it, and a
// win always has room. Drafts that do not fit go to the shelf, which is a store in IndexedDB.

import { keysFrom, read, remove, sizeOf, tryWrite, write } from "./storage.js";

/** @import { Draft } from "./drafts.js" */

/** @typedef {Draft & { time: number }} KeptDraft */

const KEY = "draft.";

/** IndexedDB has no event for another tab's change, so a tab that changes the shelf also writes this key. */
const SHELF_CHANGED = "shelf";

/** The characters that drafts may take in `localStorage`. Safari gives a site 2.6 million, and other browsers more. */
const MAX_CHARACTERS = 1_500_000;

/**
 * A copy of the shelf, so that reading a draft never has to wait.
 * @type {Map<string, KeptDraft>}
 */
let shelved = new Map();

/** The changes that this tab has made to the shelf. */
let changes = 0;

/** @returns {Promise<IDBDatabase>} */
function openDatabase() {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("curling.v1");
    opening.onupgradeneeded = () => opening.result.createObjectStore("drafts", { keyPath: "id" });
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = reject;
  });
}

/**
 * Runs one transaction, and gives nothing if the browser refuses it. Each has a connection of its own, because Safari
 * drops the connections of a tab in the background.
 * @template T
 * @param {"readonly" | "readwrite"} mode
 * @param {(store: IDBObjectStore) => T} work
 * @returns {Promise<T | undefined>}
 */
async function onShelf(mode, work) {
  try {
    const database = await openDatabase();
    const transaction = database.transaction("drafts", mode);
    // This waits for the transaction to end.
    database.close();
    const result = work(transaction.objectStore("drafts"));
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
    if (mode === "readwrite") write("localStorage", SHELF_CHANGED, Math.random());
    return result;
  } catch {
    return undefined;
  }
}

/**
 * @param {any} value
 * @returns {value is KeptDraft}
 */
export function isDraft(value) {
  return [value?.id, value?.text, value?.limit].every((field) => typeof field === "string") && Number.isInteger(value.chosen);
}

/**
 * @param {string} id
 * @returns {KeptDraft | undefined}
 */
export function keptDraft(id) {
  const local = read("localStorage", KEY + id);
  const other = shelved.get(id);
  return isDraft(local) && !(other && other.time >= local.time) ? local : other;
}

/**
 * Every draft, the latest first.
 * @returns {KeptDraft[]}
 */
export function keptDrafts() {
  const ids = new Set([...keysFrom(KEY).map((key) => key.slice(KEY.length)), ...shelved.keys()]);
  return [...ids].flatMap((id) => keptDraft(id) ?? []).sort((one, other) => other.time - one.time);
}

/**
 * @param {KeptDraft} draft
 * @returns {Promise<boolean>} Whether the browser took it. `keptDraft` gives it at once either way.
 */
export async function keepDraft(draft) {
  const others = keysFrom(KEY).filter((key) => key !== KEY + draft.id);
  const fits = sizeOf(others) + JSON.stringify(draft).length <= MAX_CHARACTERS;
  if (!fits || !tryWrite("localStorage", KEY + draft.id, draft)) return shelve([draft]);
  unshelve([draft.id]);
  return true;
}

/** @param {string[]} ids */
export function forgetDrafts(ids) {
  for (const id of ids) remove(KEY + id);
  unshelve(ids);
}

/**
 * A draft leaves `localStorage` only once the shelf has it.
 * @param {KeptDraft[]} drafts
 * @returns {Promise<boolean>}
 */
async function shelve(drafts) {
  changes++;
  for (const draft of drafts) shelved.set(draft.id, draft);
  if (!(await onShelf("readwrite", (store) => drafts.map((draft) => store.put(draft))))) return false;
  for (const { id } of drafts) {
    if (keptDraft(id) === shelved.get(id)) remove(KEY + id);
  }
  // Tell the other tabs again, because writing this key may have failed while the storage was full.
  write("localStorage", SHELF_CHANGED, Math.random());
  return true;
}

/** @param {string[]} ids */
function unshelve(ids) {
  const removed = ids.filter((id) => shelved.delete(id));
  if (!removed.length) return;
  changes++;
  onShelf("readwrite", (store) => removed.map((id) => store.delete(id)));
}

/**
 * Whether `openShelf` has anything to do. Most browsers never need the shelf, and their page does not wait for it.
 * @returns {boolean}
 */
export function needsShelf() {
  return keysFrom(SHELF_CHANGED).length > 0 || sizeOf(keysFrom(KEY)) > MAX_CHARACTERS;
}

/**
 * Reads the shelf. The storage's second layout let drafts fill `localStorage`, and this moves those to the shelf.
 * @returns {Promise<void>}
 */
export async function openShelf() {
  const changesBefore = changes;
  const request = await onShelf("readonly", (store) => store.getAll());
  // What was read is out of date if this tab has changed the shelf meanwhile.
  if (changes !== changesBefore) return openShelf();
  if (!request) return;
  shelved = new Map(request.result.filter(isDraft).map((draft) => [draft.id, draft]));
  if (sizeOf(keysFrom(KEY)) > MAX_CHARACTERS) await shelve(keptDrafts().filter((draft) => draft !== shelved.get(draft.id)));
}

/**
 * Calls `listener` whenever another tab has changed or deleted a draft.
 * @param {() => void} listener
 */
export function onDraftsChanged(listener) {
  addEventListener("storage", ({ key }) => {
    if (key?.endsWith(SHELF_CHANGED)) openShelf().then(listener);
    else if (key?.includes(KEY)) listener();
  });
}
