// The solver: keeps the judge text and the drawn board in step, and answers them after every change.

import { MAX_THROWS, Refusal, checkRoute, readBoards, solveBatch } from "./api.js";
import { toCode, writeBoards } from "./board.js";
import { find, part, say } from "./dom.js";
import { onEdit } from "./editor.js";
import { showLink, writeLink } from "./link.js";
import { showRoute } from "./stepper.js";
import { describeAnswer } from "./words.js";

/** @import { Solution } from "./api.js" */
/** @import { Board } from "./board.js" */
/** @import { Link } from "./link.js" */

const EXAMPLE = { width: 9, height: 7, cells: "001000000100103100000100000000000011001000000001110001211000100" };

const BATCH_BOARDS = 50;
const TYPING_PAUSE_MS = 250;

const text = find("text", HTMLTextAreaElement);
const picker = find("boards", HTMLSelectElement);
const limit = find("limit", HTMLInputElement);

/** @type {{ board: Board, solution?: Solution }[]} */
let entries = [];

/** Each change aborts the calls of the one before. */
let work = new AbortController();

/** @type {ReturnType<typeof setTimeout> | undefined} */
let typing;

/** @param {Link} link */
export function openSolver(link) {
  const board = link.board ?? EXAMPLE;
  // A pasted file stays while its user looks at the game.
  if (entries.length && toCode(entries[picker.selectedIndex].board) === toCode(board)) return void update();
  limit.valueAsNumber = Math.min(link.limit ?? 10, MAX_THROWS);
  write([board]);
}

/** @param {Board[]} boards */
function write(boards) {
  text.value = writeBoards(boards);
  say("text-problem", "");
  show(boards);
}

async function readText() {
  work.abort();
  work = new AbortController();
  const { signal } = work;
  try {
    const { entries = [], nextLine } = await readBoards(text.value, signal);
    const problems = entries.flatMap(({ line, problem }) => (problem ? `Line ${line}: ${problem.cause}; ${problem.help}.` : []));
    if (nextLine) problems.push(`The text from line ${nextLine} on was not read.`);
    say("text-problem", problems.join(" "));
    show(entries.flatMap((entry) => entry.board ?? []));
  } catch (error) {
    if (!signal.aborted) say("text-problem", error instanceof Refusal ? error.message : "The text could not be read.");
  }
}

/** @param {Board[]} boards */
function show(boards) {
  const chosen = boards.length === entries.length ? picker.selectedIndex : 0;
  entries = boards.map((board) => ({ board }));
  picker.replaceChildren(...entries.map(() => new Option()));
  picker.selectedIndex = Math.max(chosen, 0);
  picker.hidden = entries.length < 2;
  update();
}

/** Answers the chosen board, and then the others. */
async function update() {
  work.abort();
  work = new AbortController();
  const { signal } = work;
  const chosen = entries[picker.selectedIndex];
  const maxThrows = limit.valueAsNumber;
  part("raise").hidden = true;
  part("play-it").hidden = true;
  say("copied", "");
  if (!chosen || !limit.validity.valid) {
    part("stepper").hidden = true;
    if (!chosen) return showAnswer(["No board", "Draw one, or paste one below."]);
    return showAnswer(["No answer", `The throw limit must be 1 to ${MAX_THROWS}.`]);
  }
  const { board } = chosen;
  showLink({ view: "solve", board, limit: maxThrows });
  showRoute(board, [], []);
  showAnswer(["Solving…", ""]);
  listAnswers(maxThrows);
  try {
    const [solution] = chosen.solution ? [chosen.solution] : await solveBatch([board], maxThrows, signal);
    chosen.solution = solution;
    if (solution.route) showRoute(board, solution.route, await checkRoute(board, solution.route, signal));
    showAnswer(describeAnswer(solution, maxThrows));
    part("raise").hidden = solution.outcome !== "OUTCOME_NO_ROUTE" || solution.provenUnreachable || maxThrows === MAX_THROWS;
    part("play-it").hidden = !solution.route;
    find("play-it", HTMLAnchorElement).href = writeLink({ view: "play", board });

    const unanswered = entries.filter((entry) => !entry.solution);
    while (unanswered.length) {
      const batch = unanswered.splice(0, BATCH_BOARDS);
      const solutions = await solveBatch(batch.map((entry) => entry.board), maxThrows, signal);
      batch.forEach((entry, index) => (entry.solution = solutions[index]));
      listAnswers(maxThrows);
    }
    listAnswers(maxThrows);
  } catch (error) {
    const cause = error instanceof Refusal ? error.message : "The server's answer made no sense.";
    if (!signal.aborted) showAnswer(["No answer", cause]);
  }
}

/** @param {[string, string]} answer */
function showAnswer([headline, remark]) {
  say("answer", headline);
  say("remark", remark);
}

/** @param {number} maxThrows */
function listAnswers(maxThrows) {
  entries.forEach(({ solution }, index) => {
    const answer = solution ? describeAnswer(solution, maxThrows)[0] : "…";
    picker.options[index].text = `Board ${index + 1} of ${entries.length}: ${answer}`;
  });
}

onEdit((board) => {
  const boards = entries.map((entry) => entry.board);
  write(boards.length ? boards.with(picker.selectedIndex, board) : [board]);
});
text.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(readText, TYPING_PAUSE_MS);
};
limit.oninput = readText;
picker.onchange = update;
part("raise").onclick = () => {
  limit.valueAsNumber = MAX_THROWS;
  readText();
};
part("copy").onclick = async () => {
  if (!entries.length) return;
  try {
    await navigator.clipboard.writeText(writeBoards([entries[picker.selectedIndex].board]));
    say("copied", "Copied.");
  } catch {
    // Browsers have no clipboard for a page that came over plain HTTP from another machine.
    text.select();
    say("copied", "The text is selected. Copy it with your keyboard or the menu.");
  }
};
