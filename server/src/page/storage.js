// What the page keeps in the browser. Each key names its format's version. Anything garbled counts as absent.

const PREFIX = "curling.v1.";

/**
 * The values that the browser refused to store. They are read from here until the page is closed.
 * @type {Map<string, unknown>}
 */
const unsaved = new Map();

/**
 * @param {"localStorage" | "sessionStorage"} store
 * @param {string} key
 * @returns {any}
 */
export function read(store, key) {
  try {
    return unsaved.get(key) ?? JSON.parse(window[store].getItem(PREFIX + key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * `read` gives the value until the page is closed, even if the browser refused it.
 * @param {"localStorage" | "sessionStorage"} store
 * @param {string} key
 * @param {unknown} value
 * @returns {boolean} Whether the browser took it.
 */
export function write(store, key, value) {
  try {
    window[store].setItem(PREFIX + key, JSON.stringify(value));
    unsaved.delete(key);
    return true;
  } catch {
    unsaved.set(key, value);
    return false;
  }
}

/** @param {string} key One that `keysFrom` has given. */
export function remove(key) {
  localStorage.removeItem(PREFIX + key);
}

/**
 * The keys that start like this, in lasting storage or refused by it.
 * @param {string} start
 * @returns {string[]}
 */
export function keysFrom(start) {
  const keys = new Set(unsaved.keys());
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) keys.add(key.slice(PREFIX.length));
  } catch {
    // A browser that keeps nothing does not even let a page look.
  }
  return [...keys].filter((key) => key.startsWith(start));
}

/**
 * A list of pairs, as a map.
 * @param {string} key
 * @returns {Map<unknown, unknown>}
 */
export function readMap(key) {
  const pairs = read("localStorage", key);
  return new Map(Array.isArray(pairs) ? pairs.filter(Array.isArray).map(([name, value]) => [name, value]) : []);
}

/**
 * The token lasts only as long as its tab.
 * @returns {string}
 */
export function keptToken() {
  const token = read("sessionStorage", "token");
  return typeof token === "string" && /^[ -~]+$/.test(token) ? token : "";
}
