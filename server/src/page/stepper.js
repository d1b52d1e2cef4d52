// Steps through a route by hand, or plays it like a film.

import { find, part, say } from "./dom.js";
import { showBoard } from "./editor.js";
import { describeThrow } from "./words.js";

/** @import { Step } from "./api.js" */
/** @import { Board } from "./board.js" */

const FRAME_MS = 600;

const slider = find("step", HTMLInputElement);

/** @type {{ board: Board, route: string[], steps: Step[] } | undefined} */
let shown;

/** @type {ReturnType<typeof setInterval> | undefined} */
let film;

/**
 * A route that is shown already stays at its throw.
 * @param {Board | undefined} board
 * @param {string[]} route
 * @param {Step[]} steps
 */
export function showRoute(board, route = [], steps = []) {
  if (board && board === shown?.board && steps.length === shown.steps.length) return;
  shown = board && { board, route, steps };
  part("stepper").classList.toggle("absent", steps.length === 0);
  slider.max = String(steps.length);
  stopAt(0);
}

/** @param {number} wanted The slider keeps this within the route. */
function goTo(wanted) {
  if (!shown) return;
  slider.valueAsNumber = wanted;
  const thrown = slider.valueAsNumber;
  showBoard(shown.board, shown.steps, thrown);
  say("step-words", thrown ? describeThrow(thrown, shown.route[thrown - 1], shown.steps[thrown - 1]) : "Before the first throw.");
}

/** @param {number} thrown */
function stopAt(thrown) {
  clearInterval(film);
  film = undefined;
  say("watch", "Watch");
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
