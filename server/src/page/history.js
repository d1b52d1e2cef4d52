// A draft's history. Each step is a patch, so a key that is typed into a large file takes only a few bytes.

/** @import { Draft } from "./shelf.js" */

/**
 * A patch puts its `text` in the place of the characters from `start` to `end`, and sets the other two fields.
 * @typedef {{ start: number, end: number, text: string, limit: string, chosen: number }} Patch
 */

/** Beyond either bound, a draft forgets its oldest steps. The latest step is kept whatever its size. */
const MAX_STEPS = 1000;
const MAX_CHARACTERS = 8_000_000;

/**
 * The one replacement that turns `old` into `text`, and leaves most of it alone.
 * @param {string} old
 * @param {string} text
 * @returns {{ start: number, end: number, text: string }}
 */
export function difference(old, text) {
  const most = Math.min(old.length, text.length);
  let head = 0;
  let tail = 0;
  while (head < most && old[head] === text[head]) head++;
  while (head + tail < most && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  return { start: head, end: old.length - tail, text: text.slice(head, text.length - tail) };
}

/**
 * @param {Draft} from
 * @param {Draft} to
 * @returns {Patch}
 */
function patchBetween(from, to) {
  // A slice of a string would keep the whole of that string in memory, but its copy does not.
  return structuredClone({ ...difference(from.text, to.text), limit: to.limit, chosen: to.chosen });
}

/**
 * The draft after one more step. As in any editor, that drops the steps that could be redone.
 * @param {Draft} draft
 * @param {Partial<Draft>} fields
 * @returns {Draft}
 */
export function edited(draft, fields) {
  const next = { ...draft, ...fields };
  if (next.text === draft.text && next.limit === draft.limit) return draft;
  const undo = [...draft.undo, patchBetween(next, draft)].slice(-MAX_STEPS);
  let size = undo.reduce((sum, patch) => sum + patch.text.length, 0);
  while (size > MAX_CHARACTERS && undo.length > 1) size -= undo.shift()?.text.length ?? 0;
  return { ...next, undo, redo: [] };
}

/**
 * The draft after a step that it has to undo or to redo.
 * @param {Draft} draft
 * @param {"undo" | "redo"} way
 * @returns {Draft}
 */
export function stepped(draft, way) {
  const { start, end, text, limit, chosen } = draft[way][draft[way].length - 1];
  const next = { ...draft, text: draft.text.slice(0, start) + text + draft.text.slice(end), limit, chosen };
  const back = way === "undo" ? "redo" : "undo";
  return { ...next, [way]: draft[way].slice(0, -1), [back]: [...draft[back], patchBetween(next, draft)] };
}
