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
 * @returns {unknown}
 */
export function read(store, key) {
  try {
    return unsaved.get(key) ?? JSON.parse(window[store].getItem(PREFIX + key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {"localStorage" | "sessionStorage"} store
 * @param {string} key
 * @param {unknown} value
 * @returns {boolean} Whether the browser took it.
 */
export function tryWrite(store, key, value) {
  try {
    window[store].setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/**
 * Like `tryWrite`, but `read` gives the value until the page is closed, even if the browser refused it.
 * @param {"localStorage" | "sessionStorage"} store
 * @param {string} key
 * @param {unknown} value
 * @returns {boolean}
 */
export function write(store, key, value) {
  const isSaved = tryWrite(store, key, value);
  if (isSaved) unsaved.delete(key);
  else unsaved.set(key, value);
  return isSaved;
}

/**
 * The characters that these keys take in lasting storage, which must have listed them.
 * @param {string[]} keys
 * @returns {number}
 */
export function sizeOf(keys) {
  return keys.reduce((size, key) => size + (localStorage.getItem(PREFIX + key)?.length ?? 0), 0);
}

/** @param {string} key */
export function remove(key) {
  unsaved.delete(key);
  if (keysFrom(key).length) localStorage.removeItem(PREFIX + key);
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

/** @param {string} token */
export function keepToken(token) {
  write("sessionStorage", "token", token);
}

/**
 * The latest link of a view, or of either.
 * @param {"solve" | "play" | "either"} view
 * @returns {string}
 */
export function keptLink(view) {
  const link = readMap("links").get(view);
  return typeof link === "string" ? link : "";
}

/**
 * @param {"solve" | "play"} view
 * @param {string} link
 */
export function keepLink(view, link) {
  write("localStorage", "links", [...readMap("links").set(view, link).set("either", link)]);
}
