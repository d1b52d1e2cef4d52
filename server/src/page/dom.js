// Finding and making elements. Text only ever goes in through `textContent` and attributes.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function part(id) {
  return find(id, HTMLElement);
}

/**
 * Sets an element's text, but leaves it alone if it is the same, so a screen reader does not repeat it.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

/**
 * Shows whether a button can be used. Unlike a disabled one, it keeps the keyboard's focus.
 * @param {string} id
 * @param {boolean} isUsable
 */
export function offer(id, isUsable) {
  part(id).setAttribute("aria-disabled", String(!isUsable));
}

/**
 * Makes a change that may hide, move or remove the element that has the keyboard's focus. The focus then goes back
 * to that element, or else to `fallback`, and never to the top of the page.
 * @param {string} fallback
 * @param {() => void} change
 */
export function keepingFocus(fallback, change) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  change();
  if (!focused || focused === document.body) return;
  const isShown = focused.getClientRects().length > 0 && getComputedStyle(focused).visibility === "visible";
  if (!isShown) part(fallback).focus({ preventScroll: true });
  else if (document.activeElement === document.body) focused.focus({ preventScroll: true });
}

/**
 * Scrolls a list just enough to show one of its items. Unlike `scrollIntoView`, it leaves the page where it is.
 * @param {string} id
 * @param {Element} item
 */
export function reveal(id, item) {
  const frame = part(id).getBoundingClientRect();
  const { top, bottom } = item.getBoundingClientRect();
  part(id).scrollTop += Math.min(top - frame.top - 8, Math.max(0, bottom - frame.bottom + 8));
}

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 * @returns {SVGElement}
 */
export function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  return element;
}

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
export function element(name, attributes, ...children) {
  const made = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  made.append(...children);
  return made;
}
