// Where the drafts are stored: in IndexedDB, with a copy in memory, so that reading one never has to wait.
//
// A record never changes. An edit deletes the version that it started from, and adds one with a new id. So no tab can
// write over another's work, and if two tabs edit the same version, both of their drafts stay.

import { say } from "./dom.js";

/** @import { Patch } from "./history.js" */

/**
 * `id` names one version, and `work` all the versions of a piece of work. `previous` is the work that was open when this
 * one began. `limit` is the text of the limit's field, `chosen` the index of the board that is shown, and `name` that of
 * the file. `isDrawn` means that the user has typed none of the text. A draft that `isLoose` holds no work yet: it is an
 * empty page, or an unchanged board from a link or from "New board".
 * @typedef {{ id: string, work: string, previous?: string, text: string, limit: string, chosen: number, name?: string,
 *   isDrawn?: boolean, isLoose?: boolean, time: number, undo: Patch[], redo: Patch[] }} Draft
 */

/** @type {Map<string, any>} */
let records = new Map();

/**
 * The changes that the browser has yet to take. A version that is to be deleted has no draft.
 * @type {Map<string, Draft | undefined>}
 */
const pending = new Map();

const otherTabs = new BroadcastChannel("curling.v1.drafts");

/** @type {IDBDatabase | undefined} */
let database;

/**
 * A transaction starts at once if it can, so that an edit is stored even if the page closes straight after it.
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => void} work
 * @returns {Promise<boolean>} Whether the browser did it.
 */
async function transact(mode, work) {
  // Safari drops the connections of a tab in the background, so a second try gets a new one.
  for (let tries = 0; tries < 2; tries++) {
    try {
      database ??= await /** @type {Promise<IDBDatabase>} */ (new Promise((resolve, reject) => {
        const opening = indexedDB.open("curling.v1");
        opening.onupgradeneeded = () => opening.result.createObjectStore("drafts", { keyPath: "id" });
        Object.assign(opening, { onsuccess: () => resolve(opening.result), onerror: reject });
      }));
      const transaction = database.transaction("drafts", mode);
      work(transaction.objectStore("drafts"));
      if (mode === "readwrite") transaction.commit();
      await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
      return true;
    } catch {
      database = undefined;
    }
  }
  return false;
}

/**
 * Brings the copy in memory up to date.
 * @returns {Promise<any[]>} The records, some of which may be in an earlier layout.
 */
export async function readShelf() {
  /** @type {typeof records} */
  const found = new Map();
  const isRead = await transact("readonly", (store) => {
    const ids = store.getAllKeys();
    ids.onsuccess = () => ids.result.map(String).forEach((id) => {
      if (records.has(id)) return found.set(id, records.get(id));
      const request = store.get(id);
      request.onsuccess = () => found.set(id, request.result);
    });
  });
  if (isRead) records = new Map([...found, ...pending].filter(([, record]) => record));
  return [...records.values()];
}

/**
 * @param {any} value
 * @returns {value is Draft}
 */
export function isDraft(value) {
  return [value?.id, value?.work, value?.text, value?.limit].every((field) => typeof field === "string") && [value.undo, value.redo].every(Array.isArray);
}

/** @returns {Draft[]} Every draft, the latest first. */
export function keptDrafts() {
  return [...records.values()].filter(isDraft).sort((one, other) => other.time - one.time);
}

/**
 * `keptDrafts` has the change at once. If the browser refuses it, the next change tries it again.
 * @param {string[]} oldIds
 * @param {Draft[]} drafts
 * @returns {Promise<boolean>} Whether the browser took it.
 */
export async function replaceDrafts(oldIds, drafts) {
  for (const id of oldIds) if (records.delete(id)) pending.set(id, undefined);
  for (const draft of drafts) [records, pending].forEach((map) => map.set(draft.id, draft));
  if (!pending.size) return true;
  let changes = [...pending];
  const isStored = await transact("readwrite", (store) => {
    changes = [...pending];
    for (const [id, draft] of changes) void (draft ? store.put(draft) : store.delete(id));
  });
  if (!isStored) say("notice", "The browser would not store this draft, so keep a copy of your own.");
  for (const [id, draft] of isStored ? changes : []) if (pending.get(id) === draft) pending.delete(id);
  otherTabs.postMessage("");
  return isStored;
}

/**
 * Calls `listener` whenever another tab may have changed a draft. A tab that was frozen has missed their messages.
 * @param {() => void} listener
 */
export function onDraftsChanged(listener) {
  otherTabs.onmessage = document.onvisibilitychange = () => readShelf().then(listener);
}
