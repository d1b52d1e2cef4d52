// Turns arrow keys and swipes into directions.

/**
 * The rows and columns that one step in each direction goes.
 * @type {Record<string, [number, number]>}
 */
export const MOVES = { DIRECTION_UP: [-1, 0], DIRECTION_RIGHT: [0, 1], DIRECTION_DOWN: [1, 0], DIRECTION_LEFT: [0, -1] };

/** A shorter movement is a tap. */
const MIN_SWIPE_PIXELS = 24;

/**
 * The direction of an arrow key, unless the browser or a form's field has a use for it.
 * @param {KeyboardEvent} event
 * @returns {string | undefined}
 */
export function arrowKey(event) {
  const isInField = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (!event.key?.startsWith("Arrow") || event.altKey || event.ctrlKey || event.metaKey || isInField) return undefined;
  event.preventDefault();
  return `DIRECTION_${event.key.slice("Arrow".length).toUpperCase()}`;
}

/**
 * The letter of a shortcut's key. A layout without Latin letters gets the one that the key has on a US keyboard.
 * @param {KeyboardEvent} event
 * @returns {string | undefined}
 */
export function letterOf({ key = "", code = "" }) {
  if (/^[a-z]$/i.test(key)) return key.toUpperCase();
  return /^[ -~]$/.test(key) ? undefined : /^Key([A-Z])$/.exec(code)?.[1];
}

/**
 * @param {HTMLElement} area
 * @param {(direction: string) => void} listener
 */
export function onSwipe(area, listener) {
  /** @type {PointerEvent | undefined} */
  let start;
  // Otherwise the browser takes a fast swipe for a fling, and uses up the next tap to stop that.
  area.addEventListener("touchmove", (event) => event.touches.length === 1 && event.cancelable && event.preventDefault(), { passive: false });
  area.onpointerdown = (event) => {
    // A second finger makes it a pinch.
    start = event.isPrimary ? event : undefined;
    area.setPointerCapture(event.pointerId);
  };
  area.onpointerup = (event) => {
    if (!start) return;
    const right = event.clientX - start.clientX;
    const down = event.clientY - start.clientY;
    start = undefined;
    if (Math.hypot(right, down) < MIN_SWIPE_PIXELS) return;
    if (Math.abs(right) > Math.abs(down)) listener(right > 0 ? "DIRECTION_RIGHT" : "DIRECTION_LEFT");
    else listener(down > 0 ? "DIRECTION_DOWN" : "DIRECTION_UP");
  };
}
