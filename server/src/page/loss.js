// Tells an edit that destroys a piece of work from one that goes on with it. It looks only at the texts.

/** Fewer characters than this are a slip of a finger, and no piece of work. */
export const LEAST_WORK = 3;

/**
 * How many marks a text holds. Spaces and ice are none, so a board that has been cleared is nearly empty.
 * @param {string} text
 * @returns {number}
 */
export function fullness(text) {
  return text.replace(/[\s0]+/g, "").length;
}

/**
 * Whether `text` has under half of the marks of `old`, or under half of its blocks.
 * @param {string} old
 * @param {string} text
 * @returns {boolean}
 */
export function hasLostMost(old, text) {
  const [blocksBefore, blocks] = [old, text].map((whole) => whole.replace(/[^1]+/g, "").length);
  return fullness(old) >= LEAST_WORK && (2 * fullness(text) < fullness(old) || (blocksBefore > 1 && 2 * blocks < blocksBefore));
}

/**
 * The start and the end that two texts have in common, joined. That is what one edit has left untouched.
 * @param {string} old
 * @param {string} text
 * @returns {string}
 */
export function sharedEnds(old, text) {
  const most = Math.min(old.length, text.length);
  let start = 0;
  let end = 0;
  while (start < most && old[start] === text[start]) start++;
  while (start + end < most && old.at(-1 - end) === text.at(-1 - end)) end++;
  return text.slice(0, start) + text.slice(text.length - end);
}
