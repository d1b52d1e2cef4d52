// The map of the levels, which shows the wins, the perfect ones, the games that are half played, and where the player is.

import { TOP_LEVEL } from "./campaign.js";
import { element, part, say } from "./dom.js";
import { MOVES, arrowKey } from "./gestures.js";
import { keptBoard, keptGame, keptLevels, keptPlace, resultOf } from "./progress.js";
import { count } from "./words.js";

const DOUBLE_CLICK = { ms: 500, pixels: 16 };

/** @param {number | undefined} open The level that is being played. */
export function showMap(open) {
  const climb = Array.from({ length: TOP_LEVEL }, (_, index) => index + 1);
  const place = keptPlace();
  const levels = [...new Set([...climb, ...keptLevels(), place])].sort((one, other) => one - other);
  const map = part("map");
  // The buttons are kept from one call to the next, and with them the focus.
  while (map.children.length > levels.length) map.lastChild?.remove();
  while (map.children.length < levels.length) map.append(element("button", {}));
  const marks = levels.map((level, index) => {
    const board = keptBoard(level);
    const { record, fewest } = resultOf(board);
    const isBegun = !record && board && keptGame(board)?.at;
    const mark = record && (record === fewest ? "perfect" : "won");
    const name = [`Level ${level}`, record && `${mark} in ${count(record, "throw")}`, isBegun && "half played", level === place && "your place"];
    const button = /** @type {HTMLButtonElement} */ (map.children[index]);
    if (button.textContent !== String(level)) button.textContent = String(level);
    button.className = [mark, isBegun && "begun", level === place && "place"].filter(Boolean).join(" ");
    button.title = name.filter(Boolean).join(", ");
    button.setAttribute("aria-label", button.title);
    button.setAttribute("aria-current", String(level === open));
    // The map is one stop for the Tab key.
    button.tabIndex = (map.contains(document.activeElement) ? button === document.activeElement : level === place) ? 0 : -1;
    return mark;
  });
  say("tally", `✓ ${marks.filter(Boolean).length} won, ★ ${marks.filter((mark) => mark === "perfect").length} perfect`);
}

/** Brings the map into view, with the focus on the player's place. */
export function showPlace() {
  part("levels").scrollIntoView({ block: "nearest" });
  /** @type {HTMLElement | null} */ (part("map").querySelector(".place"))?.focus();
}

/** Leaves the map for the board. */
function showStage() {
  part("stage").focus();
  scrollTo(0, 0);
}

/** @param {(level: number) => void} listener */
export function onLevelChosen(listener) {
  let first = { timeStamp: -Infinity, x: 0, y: 0 };
  part("map").onclick = (event) => {
    if (!(event.target instanceof HTMLButtonElement)) return;
    first = event;
    showStage();
    listener(Number(event.target.textContent));
  };
  // A click on a level scrolls the page. So a second click or tap on the same spot would hit something else.
  const dropSecond = (/** @type {MouseEvent} */ event) => {
    const isNear = Math.hypot(event.x - first.x, event.y - first.y) < DOUBLE_CLICK.pixels;
    if (!event.detail || !isNear || event.timeStamp - first.timeStamp > DOUBLE_CLICK.ms) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const kind of /** @type {const} */ (["mousedown", "click"])) addEventListener(kind, dropSecond, { capture: true });
}

part("map").onkeydown = (event) => {
  // The board may be out of sight from here, so no key reaches the game.
  event.stopPropagation();
  const direction = arrowKey(event);
  if (event.key === "Escape") showStage();
  if (!direction) return;
  const tiles = /** @type {HTMLElement[]} */ ([...part("map").children]);
  const columns = tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop).length;
  const [down, right] = MOVES[direction];
  tiles[tiles.indexOf(/** @type {HTMLElement} */ (event.target)) + down * columns + right]?.focus();
};
part("map").addEventListener("focusin", ({ target }) => {
  for (const tile of part("map").querySelectorAll("button")) tile.tabIndex = tile === target ? 0 : -1;
});
