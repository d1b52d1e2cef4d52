// Tells an edit that destroys a piece of work from one that goes on with it. It looks only at the texts.

/** Fewer characters than this are a slip of a finger, and no piece of work. */
export const LEAST_WORK = 3;

/**
 * Counts a text's marks, and the blocks among them. Spaces and ice are no marks, so a cleared board is nearly empty.
 * This runs for each key that is typed into a file of megabytes, where a regular expression would take a second.
 * @param {string} text
 * @returns {{ marks: number, blocks: number }}
 */
export function fullness(text) {
  let marks = 0;
  let blocks = 0;
  for (let index = 0; index < text.length; index++) {
    const letter = text[index];
    if (letter === "1") blocks++;
    else if (letter !== "0" && letter !== " " && letter.trim()) marks++;
  }
  return { marks: marks + blocks, blocks };
}

/**
 * Whether `text` has under half of the marks of `old`, or under half of its blocks.
 * @param {string} old
 * @param {string} text
 * @returns {boolean}
 */
export function hasLostMost(old, text) {
  const [before, after] = [old, text].map(fullness);
  return before.marks >= LEAST_WORK && (2 * after.marks < before.marks || (before.blocks > 1 && 2 * after.blocks < before.blocks));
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
