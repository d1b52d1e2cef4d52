// The Solve view. Everything follows from the open draft: after each change to it, `update` has it read and answered.

import { JUDGE_LIMIT, answerOf, detailsOf, judgeLine, limitOf, solveAll } from "./answers.js";
import { MAX_THROWS, Refusal } from "./api.js";
import { resized, toCode, writeBoard } from "./board.js";
import { find, keepingFocus, offer, part, say } from "./dom.js";
import { listDrafts } from "./draft-list.js";
import { amend, begin, change, findDraft, onDraftChanged, openDraft, present } from "./drafts.js";
import { onEdit } from "./editor.js";
import { copy, save } from "./files.js";
import { showLink, subjectOfAddress, writeLink } from "./link.js";
import { listAnswers, listProblems } from "./lists.js";
import { showRoute, stopAt } from "./stepper.js";
import { boardsOf, fileOf, readText, readingOfOne, unreadLines, withBoard } from "./text.js";
import { limitField, showFields, textField } from "./typing.js";
import { headline, remark, showVerdict } from "./verdict.js";

/** @import { Answer } from "./answers.js" */
/** @import { TextEntry } from "./api.js" */
/** @import { Board } from "./board.js" */
/** @import { Link } from "./link.js" */
/** @import { Reading } from "./text.js" */

const TYPING_PAUSE_MS = 200;

const NOT_READ = "There is no board to draw on until the text is read.";

/**
 * What the server has made of the latest text that it was sent. It lags while the user types.
 * @type {Reading | undefined}
 */
let reading;

/** Why the server would not answer the present draft, if it would not. */
let refusal = "";

/** The calls for one draft's text and limit. Any other text or limit aborts them. */
let asked = { work: "", text: "", limit: "", calls: /** @type {AbortController | undefined} */ (undefined) };

/**
 * The answer whose details are being fetched, by those calls.
 * @type {Answer | undefined}
 */
let detailed;

/**
 * @param {Link} link
 * @param {boolean} isReload A reload can bring back the address from before its latest change, so that is not trusted.
 */
export function openSolver(link, isReload) {
  const { work, text } = present();
  // An address that the page has written names its draft, so that Back leads to the whole of that.
  const own = subjectOfAddress();
  if (own === work || (isReload && text.trim())) return update();
  if (findDraft({ work: own })) return openDraft({ work: own });
  if (!link.board) return update();
  begin({ text: fileOf(link.board), limit: link.limit ? String(Math.min(link.limit, MAX_THROWS)) : "", isDrawn: true, isLoose: true });
  if (text.trim()) say("notice", "This board is from a link. Undo brings back your own.");
}

function update() {
  const { work, text, limit } = present();
  if (!asked.calls || asked.text !== text || asked.limit !== limit) {
    const isOtherWork = work !== asked.work;
    // While the user types, the last board stays in view until the server has read the new text. But when another
    // draft is opened, the old one's board goes at once.
    if (!text.trim()) reading = readingOfOne(text);
    else if (!isRead() && isOtherWork) reading = undefined;
    asked.calls?.abort();
    const calls = new AbortController();
    asked = { work, text, limit, calls };
    detailed = undefined;
    refusal = "";
    if (isOtherWork) say("notice", "");
    say("copied-answers", "");
    attempt(answer(text, limit, calls.signal), calls.signal);
  }
  show();
  listDrafts();
}

/**
 * @param {string} text
 * @param {string} limit
 * @param {AbortSignal} signal
 */
async function answer(text, limit, signal) {
  if (!reading || !isRead()) {
    if (document.activeElement === textField) await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    reading = await readText(text, signal);
    if (part("notice").textContent === NOT_READ) say("notice", "");
    show();
  }
  if (isLimit(limit)) await solveAll(boardsOf(reading), limit, signal, show);
}

/**
 * @param {Promise<unknown>} calls
 * @param {AbortSignal} signal
 */
function attempt(calls, signal) {
  calls.catch((error) => {
    if (signal.aborted) return;
    refusal = error instanceof Refusal ? error.message : "The server's answer made no sense.";
    show();
  });
}

/** @returns {boolean} */
function isRead() {
  return reading?.text === present().text;
}

/**
 * @param {string} limit
 * @returns {boolean}
 */
function isLimit(limit) {
  return limit === "" || (Number.isInteger(Number(limit)) && Number(limit) >= 1 && Number(limit) <= MAX_THROWS);
}

/** @returns {TextEntry | undefined} */
function chosenEntry() {
  const boards = reading ? boardsOf(reading) : [];
  return boards[Math.min(present().chosen, boards.length - 1)];
}

/**
 * The output for a judge, or else why there is none yet. An empty text has none, although it shows an example.
 * @returns {{ output?: string, obstacle?: string }}
 */
function judgeOutput() {
  const { text, limit } = present();
  const lines = reading && isRead() && text.trim() ? boardsOf(reading).map((entry) => judgeLine(entry, limit)) : [];
  if (!reading || !lines.length) return { obstacle: "There are no answers to give." };
  if (unreadLines(reading)) return { obstacle: "Only a part of the text was read, so the output would not be whole." };
  return lines.every(Boolean) ? { output: `${lines.join("\n")}\n` } : { obstacle: "Some answers have yet to come." };
}

/**
 * What to say in the place of an answer.
 * @param {TextEntry | undefined} entry
 * @param {string} limit
 * @returns {[string, string]}
 */
function excuse(entry, limit) {
  if (refusal) return ["No answer", refusal];
  if (!isRead()) return ["Reading…", ""];
  if (!entry) return ["No board", "Mend the text, or press New board."];
  if (!entry.board) return ["Not a valid board", `Line ${entry.line}: ${entry.problem?.cause}.`];
  return isLimit(limit) ? ["Solving…", ""] : ["No answer", `The throw limit must be 1 to ${MAX_THROWS}.`];
}

function show() {
  const { work, text, limit } = present();
  const entries = reading && text.trim() ? boardsOf(reading) : [];
  const entry = chosenEntry();
  const board = entry?.board;
  const found = isRead() && isLimit(limit) ? answerOf(entry, limit) : undefined;
  const usual = entry?.maxThrows ?? JUDGE_LIMIT;
  // A link opens as a judge file's board, so it must name any other limit.
  const limitOfLink = limit || (usual === JUDGE_LIMIT ? "" : String(usual));
  showFields();
  limitField.placeholder = usual === MAX_THROWS ? "none" : String(usual);

  keepingFocus("verdict", () => {
    part("solve").classList.toggle("has-no-board", !board);
    say("number", text.trim() ? (entry ? `Board ${entries.indexOf(entry) + 1} of ${entries.length}` : "") : "An example");
    if (found) showVerdict(headline(found), refusal || remark(found), found.solution.route);
    else showVerdict(...excuse(entry, limit));
    showRoute(board, found?.details);
    part("play-it").classList.toggle("absent", !(found?.solution.route ?? found?.details?.route));
    find("play-it", HTMLAnchorElement).href = writeLink({ view: "play", board });
    listAnswers(entries, entry, limit, !isRead());
    listProblems(isRead() ? reading : undefined);
  });
  const hasOutput = Boolean(judgeOutput().output);
  offer("copy-answers", hasOutput);
  offer("save-answers", hasOutput);
  if (isRead()) showLink({ view: "solve", board: text.trim() ? board : undefined, limit: board && isLimit(limit) ? Number(limitOfLink) : undefined }, work);
  if (board && found && !found.details && found !== detailed && asked.calls) addDetails(board, found, asked.calls.signal);
}

/**
 * @param {Board} board
 * @param {Answer} found
 * @param {AbortSignal} signal
 */
function addDetails(board, found, signal) {
  detailed = found;
  const fetching = detailsOf(board, found, signal).then((details) => {
    found.details ??= details;
    show();
  });
  attempt(fetching, signal);
}

onEdit((board, stroke) => {
  const entry = chosenEntry();
  if (!reading || !isRead()) return say("notice", NOT_READ);
  if (!entry?.board) return say("notice", "There is no valid board to draw on. Mend the text, or press New board.");
  if (toCode(board) === toCode(entry.board)) return stopAt(0);
  const { text, limit, isDrawn } = present();
  const edited = withBoard(reading, entry, board);
  reading = edited ?? readingOfOne(fileOf(board), board);
  if (edited) return change({ text: edited.text, isDrawn: isDrawn || !text.trim() }, stroke);
  begin({ text: reading.text, limit: limit || (entry.maxThrows === JUDGE_LIMIT ? "" : String(entry.maxThrows)), isDrawn: true }, stroke);
  say("notice", "Your drawing is a new draft of this one board. Undo goes back to the text, which is unchanged.");
});
onDraftChanged(update);

part("new-board").onclick = () => begin({ text: fileOf(resized({ width: 0, height: 0, cells: "" }, 9, 7)), isDrawn: true, isLoose: true });
part("answers").onchange = (event) => amend({ chosen: Number(/** @type {HTMLInputElement} */ (event.target).value) });
part("copy").onclick = () => {
  const board = chosenEntry()?.board;
  if (board) copy(`${writeBoard(board)}0 0\n`, "copied");
};
part("copy-answers").onclick = part("save-answers").onclick = ({ target }) => {
  const { output, obstacle = "" } = judgeOutput();
  if (!output || !reading) return say("notice", obstacle);
  const limits = new Set(boardsOf(reading).flatMap((entry) => (entry.board ? limitOf(entry, present().limit) : [])));
  const [limit = JUDGE_LIMIT] = limits;
  const caveat = limits.size > 1 ? ", for each board's own limit" : limit === JUDGE_LIMIT ? "" : `, for a limit of ${limit}`;
  if (target === part("copy-answers")) return copy(output, "copied-answers", `Copied${caveat}.`);
  save(output, "answers.txt");
  say("copied-answers", `Saved${caveat}.`);
};
