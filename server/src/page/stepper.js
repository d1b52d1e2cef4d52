// Steps through a route by hand, or plays it like a film.

import { fromWire } from "./board.js";
import { find, part, reveal, say } from "./dom.js";
import { showBoard } from "./editor.js";
import { count, describeThrow } from "./words.js";

/** @import { Details } from "./answers.js" */
/** @import { Board } from "./board.js" */

const FRAME_MS = 600;

const slider = find("step", HTMLInputElement);

/** @type {{ board: Board, details?: Details } | undefined} */
let shown;

/** @type {ReturnType<typeof setInterval> | undefined} */
let film;

/**
 * A route that is shown already stays at its throw.
 * @param {Board | undefined} board
 * @param {Details | undefined} details
 */
export function showRoute(board, details) {
  if (board && board === shown?.board && details === shown.details) return;
  shown = board && { board, details };
  // Without a board, there is no size to show or to change. `showBoard` fills in an empty field.
  for (const side of ["width", "height"]) Object.assign(part(side), board ? { disabled: false } : { disabled: true, value: "" });
  part("stepper").classList.toggle("absent", !details?.steps);
  slider.max = String(details?.steps?.length ?? 0);
  stopAt(0);
}

/** @param {number} wanted The slider keeps this within the route. */
function goTo(wanted) {
  if (!shown) return;
  slider.valueAsNumber = wanted;
  const thrown = slider.valueAsNumber;
  const { route = [], steps = [], stops } = shown.details ?? {};
  // A route that is over the limit takes the place of the stops only while it is being watched.
  if (stops && !thrown) showBoard({ board: shown.board, route: [], thrown, stops: stops.map(fromWire) });
  else showBoard({ board: shown.board, route: steps, thrown, stops: [] });
  const arrows = [...part("route").children];
  arrows.forEach((arrow, index) => arrow.setAttribute("aria-current", String(index === thrown - 1)));
  reveal("verdict", arrows[thrown - 1] ?? part("number"));
  say("step-words", thrown ? describeThrow(thrown, route[thrown - 1], steps[thrown - 1]) : "Before the first throw.");
}

/** @param {number} thrown */
export function stopAt(thrown) {
  clearInterval(film);
  film = undefined;
  say("watch", shown?.details?.values && shown.details.route ? `Watch ${count(Number(slider.max), "throw")}` : "Watch");
  goTo(thrown);
}

slider.oninput = () => stopAt(slider.valueAsNumber);
part("back").onclick = () => stopAt(slider.valueAsNumber - 1);
part("forward").onclick = () => stopAt(slider.valueAsNumber + 1);
part("watch").onclick = () => {
  if (film) return stopAt(slider.valueAsNumber);
  if (slider.value === slider.max) goTo(0);
  say("watch", "Pause");
  film = setInterval(() => {
    const next = slider.valueAsNumber + 1;
    if (next < Number(slider.max)) goTo(next);
    else stopAt(next);
  }, FRAME_MS);
};
