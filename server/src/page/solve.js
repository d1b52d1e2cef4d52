// The solver's view. Its text is the one truth: every action makes a new draft, which `show` then draws.

import { addSteps, answerOf, judgeLine, solveAll } from "./answers.js";
import { MAX_THROWS, Refusal, readBoards } from "./api.js";
import { toCode, writeBoard } from "./board.js";
import { find, offer, part, say } from "./dom.js";
import { draftOf, forgetDraft, isOverwritten, keptDrafts, loadHistory, newId, saveHistory } from "./drafts.js";
import { onEdit } from "./editor.js";
import { copy, onFile, save } from "./files.js";
import { amended, followedBy, moved, present } from "./history.js";
import { isOwnLink, showLink, writeLink } from "./link.js";
import { listAnswers, listDrafts, listProblems } from "./lists.js";
import { showRoute } from "./stepper.js";
import { boardsOf, readingOfEmpty, withBoard } from "./text.js";
import { describeAnswer } from "./words.js";

/** @import { TextEntry } from "./api.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { History } from "./history.js" */
/** @import { Link } from "./link.js" */
/** @import { Reading } from "./text.js" */

const TYPING_PAUSE_MS = 200;

const textField = find("text", HTMLTextAreaElement);
const limitField = find("limit", HTMLInputElement);
const draftsField = find("drafts", HTMLSelectElement);

let history = loadHistory();

/**
 * What the server has made of the latest text that it was sent. It lags while the user types.
 * @type {Reading | undefined}
 */
let reading;

/** Why the server would not answer the present draft, if it would not. */
let refusal = "";

/**
 * Changes with the same cause, such as the squares of one drag, are one step to undo.
 * @type {unknown}
 */
let lastCause;

/**
 * The cause of the input that the text box is about to get. One insertion may come as several events.
 * @type {unknown}
 */
let inputCause;

/** The calls for one text and limit. Any other text or limit aborts them. */
let work = { text: "", limit: "", calls: /** @type {AbortController | undefined} */ (undefined) };

/** @param {Link} link */
export function openSolver(link) {
  const limit = link.limit && Math.min(link.limit, MAX_THROWS);
  const open = isRead() ? chosenEntry()?.board : undefined;
  if (!link.board || isOwnLink(link)) {
    go(history);
  } else if (open && toCode(open) === toCode(link.board)) {
    change({ limit: String(limit ?? "") });
  } else {
    const hasWork = history.states.some((draft) => draft.text.trim() && !draft.isLink);
    go(followedBy(history, { ...draftOf(link.board, limit), isLink: true }));
    if (hasWork) say("notice", "This board is from a link. Undo brings back your own.");
  }
}

/**
 * @param {Partial<Draft>} fields
 * @param {unknown} [cause]
 */
function change(fields, cause) {
  const draft = { ...present(history), ...fields };
  go((cause && cause === lastCause ? amended : followedBy)(history, draft));
  lastCause = cause;
}

/**
 * Starts another draft, and leaves the present one among the earlier ones.
 * @param {string} text
 */
function replaceText(text) {
  change({ id: newId(), text: text.replace(/\r\n?/g, "\n"), chosen: 0, isDrawn: false, isLink: false });
}

/** @param {History<Draft>} next */
function go(next) {
  const saved = saveHistory(next);
  history = saved.history;
  lastCause = undefined;
  say("notice", saved.isSaved ? "" : "The browser has no room for this draft, so keep a copy of your own.");
  const { text, limit } = present(history);
  if (!work.calls || work.text !== text || work.limit !== limit) {
    work.calls?.abort();
    const calls = new AbortController();
    work = { text, limit, calls };
    refusal = "";
    reading = isRead() ? reading : (readingOfEmpty(text) ?? reading);
    attempt(answer(text, limit, calls.signal), calls.signal);
  }
  show();
}

/**
 * @param {string} text
 * @param {string} limit
 * @param {AbortSignal} signal
 */
async function answer(text, limit, signal) {
  if (!reading || !isRead()) {
    if (document.activeElement === textField) await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    const { entries = [], nextLine } = await readBoards(text, signal);
    reading = { text, entries, nextLine };
    show();
  }
  if (isLimit(limit)) await solveAll(boardsOf(reading), limit, signal, show);
}

/**
 * @param {Promise<unknown>} calls
 * @param {AbortSignal} [signal]
 */
function attempt(calls, signal) {
  calls.catch((error) => {
    if (signal?.aborted) return;
    refusal = error instanceof Refusal ? error.message : "The server's answer made no sense.";
    show();
  });
}

/** @returns {boolean} */
function isRead() {
  return reading?.text === present(history).text;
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
  return boards[Math.min(present(history).chosen, boards.length - 1)];
}

/**
 * The output for a judge, once every answer is there.
 * @returns {string | undefined}
 */
function judgeOutput() {
  const lines = reading && isRead() ? boardsOf(reading).map((entry) => judgeLine(entry, present(history).limit)) : [];
  return lines.length && lines.every(Boolean) ? `${lines.join("\n")}\n` : undefined;
}

/**
 * @param {TextEntry | undefined} entry
 * @param {string} limit
 * @returns {[string, string]}
 */
function headline(entry, limit) {
  const found = answerOf(entry, limit);
  if (refusal) return ["No answer", refusal];
  if (!isRead()) return ["Reading…", ""];
  if (!entry) return ["No board", "Mend the text below, or empty it and draw a board."];
  if (!entry.board) return ["Not a valid board", `Line ${entry.line}: ${entry.problem?.cause}.`];
  if (!isLimit(limit)) return ["No answer", `The throw limit must be 1 to ${MAX_THROWS}.`];
  return found ? describeAnswer(found.solution, found.limit) : ["Solving…", ""];
}

function show() {
  const { text, limit } = present(history);
  const entry = chosenEntry();
  const board = entry?.board;
  const found = isRead() && isLimit(limit) ? answerOf(entry, limit) : undefined;
  const solution = found?.solution;
  if (textField.value !== text) textField.value = text;
  if (limitField.value !== limit) limitField.value = limit;
  offer("undo-edit", history.at > 0);
  offer("redo-edit", history.at < history.states.length - 1);

  part("solve").classList.toggle("has-no-board", !board);
  showRoute(board, solution?.route, found?.steps);
  const [title, remark] = headline(entry, limit);
  say("answer", title);
  say("remark", remark);
  part("raise").hidden = solution?.outcome !== "OUTCOME_NO_ROUTE" || solution.provenUnreachable || found?.limit === MAX_THROWS;
  part("play-it").hidden = !solution?.route;
  find("play-it", HTMLAnchorElement).href = writeLink({ view: "play", board });

  listAnswers(reading ? boardsOf(reading) : [], entry, limit);
  listProblems(isRead() ? reading : undefined);
  const hasOutput = Boolean(judgeOutput());
  offer("copy-answers", hasOutput);
  offer("save-answers", hasOutput);
  if (isRead()) showLink({ view: "solve", board, limit: board && isLimit(limit) ? Number(limit) : undefined });
  attempt(addSteps(entry, limit).then((isNew) => isNew && show()));
}

onEdit((board, stroke) => {
  const entry = chosenEntry();
  if (!reading || !isRead() || !entry?.board) return say("notice", "There is no board to draw on until the text is read.");
  if (toCode(board) === toCode(entry.board)) return;
  const edited = withBoard(reading, entry, board);
  if (!edited) return say("notice", "To draw on this board, give it lines of its own in the text.");
  const { text, isDrawn } = present(history);
  reading = edited;
  change({ text: edited.text, isDrawn: isDrawn || !text.trim(), isLink: false }, stroke);
});

textField.onbeforeinput = ({ inputType, data }) => {
  // Letters that are typed or deleted one by one make one step, but nothing that replaces a selection does.
  const isOneLetter = textField.selectionStart === textField.selectionEnd && (data?.length === 1 || inputType.startsWith("deleteContent"));
  inputCause = isOneLetter ? inputType : {};
};
textField.oninput = () => change({ text: textField.value, isDrawn: false, isLink: false }, inputCause);
// A file that is pasted takes the place of a drawing, rather than landing inside it.
addEventListener("paste", (event) => {
  const pasted = event.clipboardData?.getData("text/plain") ?? "";
  const isAllSelected = textField.selectionEnd - textField.selectionStart === textField.value.length;
  const replacesAll = event.target !== textField || isAllSelected || (present(history).isDrawn && pasted.trim().includes("\n"));
  const isForField = event.target instanceof HTMLInputElement && event.target.matches("[type=number], [type=password]");
  if (part("solve").hidden || !pasted.trim() || !replacesAll || isForField) return;
  event.preventDefault();
  replaceText(pasted);
});
onFile(replaceText);

limitField.oninput = () => change({ limit: limitField.value }, limitField);
part("raise").onclick = () => change({ limit: String(MAX_THROWS) });
part("answers").onchange = (event) => {
  const chosen = Number(/** @type {HTMLInputElement} */ (event.target).value);
  go(amended(history, { ...present(history), chosen }));
};

part("undo-edit").onclick = () => go(moved(history, -1));
part("redo-edit").onclick = () => go(moved(history, 1));
addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (part("solve").hidden || !(event.ctrlKey || event.metaKey) || event.altKey || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  go(moved(history, key === "y" || event.shiftKey ? 1 : -1));
});

part("earlier").ontoggle = () => listDrafts(keptDrafts());
addEventListener("storage", ({ key }) => {
  const draft = present(history);
  if (key?.endsWith(draft.id) && isOverwritten(draft)) go(amended(history, { ...draft, id: newId() }));
  listDrafts(keptDrafts());
});
draftsField.onfocus = () => listDrafts(keptDrafts());
part("open-draft").onclick = () => {
  const draft = keptDrafts().find(({ id }) => id === draftsField.value);
  if (draft) go(followedBy(history, draft));
};
part("forget-draft").onclick = () => {
  if (draftsField.value && confirm("Delete this draft for good?")) forgetDraft(draftsField.value);
  listDrafts(keptDrafts());
};

part("copy").onclick = () => {
  const board = chosenEntry()?.board;
  if (board) copy(`${writeBoard(board)}0 0\n`, "copied");
};
part("copy-answers").onclick = () => {
  const output = judgeOutput();
  if (output) copy(output, "copied-answers");
};
part("save-answers").onclick = () => {
  const output = judgeOutput();
  if (output) save(output, "answers.txt");
};
