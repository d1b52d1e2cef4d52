// The map of the levels, which shows the wins, the perfect ones, and where the player is.

import { TOP_LEVEL } from "./campaign.js";
import { element, part, say } from "./dom.js";
import { keptBoard, keptLevels, keptPlace, resultOf } from "./progress.js";
import { count } from "./words.js";

/** @param {number | undefined} open The level that is being played. */
export function showMap(open) {
  const climb = Array.from({ length: TOP_LEVEL }, (_, index) => index + 1);
  const beyond = keptLevels().filter((level) => level > TOP_LEVEL);
  const levels = [...climb, ...beyond.sort((one, other) => one - other)];
  const map = part("map");
  // The buttons are kept from one call to the next, and with them the focus.
  while (map.children.length > levels.length) map.lastChild?.remove();
  while (map.children.length < levels.length) map.append(element("button", {}));
  const place = keptPlace();
  const marks = levels.map((level, index) => {
    const { record, fewest } = resultOf(keptBoard(level));
    const mark = record && (record === fewest ? "perfect" : "won");
    const name = [`Level ${level}`, record && `${mark} in ${count(record, "throw")}`, level === place && "your place"];
    const button = /** @type {HTMLButtonElement} */ (map.children[index]);
    if (button.textContent !== String(level)) button.textContent = String(level);
    button.className = [mark, level === place && "place"].filter(Boolean).join(" ");
    button.title = name.filter(Boolean).join(", ");
    button.setAttribute("aria-label", button.title);
    button.setAttribute("aria-current", String(level === open));
    return mark;
  });
  say("tally", `✓ ${marks.filter(Boolean).length} won, ★ ${marks.filter((mark) => mark === "perfect").length} perfect`);
}

/** Brings the map into view, with the focus on the player's place. */
export function showPlace() {
  part("levels").scrollIntoView({ block: "nearest" });
  /** @type {HTMLElement | null} */ (part("map").querySelector(".place"))?.focus();
}

/** @param {(level: number) => void} listener */
export function onLevelChosen(listener) {
  part("map").onclick = ({ target }) => target instanceof HTMLButtonElement && listener(Number(target.textContent));
}
