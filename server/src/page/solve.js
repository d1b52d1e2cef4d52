// The Solve view. Everything follows from its text: every action makes a new state of the draft, which `show` then
// draws.

import { JUDGE_LIMIT, answerOf, detailsOf, judgeLine, solveAll } from "./answers.js";
import { MAX_THROWS, Refusal } from "./api.js";
import { resized, toCode, writeBoard } from "./board.js";
import { find, keepingFocus, offer, part, say } from "./dom.js";
import { listDrafts, onDraftChosen } from "./draft-list.js";
import { blankDraft, draftOf, isChangedElsewhere, loadHistory, readyToOpen, saveHistory, without } from "./drafts.js";
import { onEdit } from "./editor.js";
import { copy, onFile, save } from "./files.js";
import { letterOf } from "./gestures.js";
import { amended, followedBy, moved, present } from "./history.js";
import { subjectOfAddress, isOwnLink, showLink, writeLink } from "./link.js";
import { listAnswers, listProblems } from "./lists.js";
import { hasLostMost, sharedEnds } from "./loss.js";
import { forgetDrafts, keptDraft, keptDrafts, onDraftsChanged } from "./shelf.js";
import { showRoute } from "./stepper.js";
import { boardsOf, readText, readingOfEmpty, unreadLines, withBoard } from "./text.js";
import { headline, remark, showVerdict } from "./verdict.js";

/** @import { Answer } from "./answers.js" */
/** @import { TextEntry } from "./api.js" */
/** @import { Board } from "./board.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { History } from "./history.js" */
/** @import { Link } from "./link.js" */
/** @import { Reading } from "./text.js" */

const TYPING_PAUSE_MS = 200;

const NOT_READ = "There is no board to draw on until the text is read.";

const textField = find("text", HTMLTextAreaElement);
const limitField = find("limit", HTMLInputElement);

/**
 * It is loaded when the view is first opened.
 * @type {History<Draft>}
 */
let history;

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

/**
 * The answer whose details are being fetched, by those calls.
 * @type {Answer | undefined}
 */
let detailed;

/** @param {Link} link */
export function openSolver(link) {
  const isFirstOpening = !history;
  history ??= loadHistory();
  const returnsTo = subjectOfAddress();
  if (returnsTo && returnsTo !== present(history).id && !(isFirstOpening && isOwnLink(link)) && openDraft(returnsTo)) return;
  if (!link.board || isOwnLink(link) || returnsTo === present(history).id) return go(history);
  const hasWork = history.states.some((draft) => draft.text.trim() && !draft.isPristine);
  go(followedBy(history, draftOf(link.board, link.limit && Math.min(link.limit, MAX_THROWS))));
  if (hasWork) say("notice", "This board is from a link. Undo brings back your own.");
}

/**
 * Opens a draft that is stored, or a link's, which only this tab's history has.
 * @param {string} id
 * @returns {boolean} Whether there is such a draft.
 */
function openDraft(id) {
  const kept = keptDraft(id);
  const draft = kept ?? history.states.findLast((state) => state.id === id);
  if (draft) go(followedBy(kept ? readyToOpen(history, kept) : history, { ...draft, fullest: undefined }));
  return draft !== undefined;
}

/**
 * @param {Partial<Draft>} fields
 * @param {unknown} [cause]
 */
function change(fields, cause) {
  const isSameStep = Boolean(cause) && cause === lastCause;
  go((isSameStep ? amended : followedBy)(history, { ...present(history), ...fields }));
  lastCause = cause;
}

/**
 * Starts a draft for a file, with no limit given. If an equal draft is stored, it goes on with that one.
 * @param {string} file
 * @param {string} [name]
 */
function openText(file, name) {
  const text = file.replace(/\r\n?/g, "\n");
  const equal = keptDrafts().find((draft) => draft.text === text);
  const draft = { ...blankDraft(), ...(equal && { id: equal.id }), text, name: name ?? equal?.name };
  go(followedBy(equal ? readyToOpen(history, equal) : history, draft));
}

/** @param {History<Draft>} next */
function go(next) {
  const isOtherDraft = present(next).id !== present(history).id;
  history = saveHistory(next);
  lastCause = undefined;
  say("notice", "");
  const { text, limit } = present(history);
  if (!work.calls || work.text !== text || work.limit !== limit) {
    work.calls?.abort();
    const calls = new AbortController();
    work = { text, limit, calls };
    detailed = undefined;
    refusal = "";
    // While the user types, the last board stays in view until the server has read the new text. But when another
    // draft is opened, the old one's board goes at once.
    if (!isRead()) reading = readingOfEmpty(text) ?? (isOtherDraft ? undefined : reading);
    attempt(answer(text, limit, calls.signal), calls.signal);
  }
  show();
  listDrafts(present(history).id);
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
 * The output for a judge, or else why there is none yet. An empty text has none, although it shows an example.
 * @returns {{ output?: string, obstacle?: string }}
 */
function judgeOutput() {
  const { text, limit } = present(history);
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
  const { id, text, limit } = present(history);
  const entries = reading && text.trim() ? boardsOf(reading) : [];
  const entry = chosenEntry();
  const board = entry?.board;
  const found = isRead() && isLimit(limit) ? answerOf(entry, limit) : undefined;
  const usual = entry?.maxThrows ?? JUDGE_LIMIT;
  // A link opens as a judge file's board, so it must name any other limit.
  const limitOfLink = limit || (usual === JUDGE_LIMIT ? "" : String(usual));
  if (textField.value !== text) textField.value = text;
  if (limitField.value !== limit) limitField.value = limit;
  limitField.placeholder = usual === MAX_THROWS ? "none" : String(usual);
  offer("undo-edit", history.at > 0);
  offer("redo-edit", history.at < history.states.length - 1);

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
  if (isRead()) showLink({ view: "solve", board, limit: board && isLimit(limit) ? Number(limitOfLink) : undefined }, id);
  if (board && found && !found.details && found !== detailed && work.calls) addDetails(board, found, work.calls.signal);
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
  if (toCode(board) === toCode(entry.board)) return;
  const edited = withBoard(reading, entry, board);
  if (!edited) return say("notice", "This board shares its lines with other text, so make this change in the text.");
  const { text, isDrawn } = present(history);
  reading = edited;
  change({ text: edited.text, isDrawn: isDrawn || !text.trim(), isPristine: false }, stroke);
});

textField.onbeforeinput = ({ inputType, data }) => {
  // Letters that are typed or deleted one by one make one step, but nothing that replaces a selection does.
  const isOneLetter = textField.selectionStart === textField.selectionEnd && (data?.length === 1 || inputType.startsWith("deleteContent"));
  inputCause = isOneLetter ? inputType : {};
};
textField.oninput = () => {
  const old = present(history).text;
  const text = textField.value;
  const untouched = sharedEnds(old, text);
  // Where new text has taken the place of most of the old, it is another file. The old one stays as it is.
  if (untouched !== text && hasLostMost(old, untouched)) {
    change({ ...blankDraft(), text }, inputCause);
  } else {
    change({ text, isDrawn: false, isPristine: false, ...(!text.trim() && { limit: "", name: undefined }) }, inputCause);
  }
};
// A file that is pasted takes the place of a drawing, rather than landing inside it.
addEventListener("paste", (event) => {
  const pasted = event.clipboardData?.getData("text/plain") ?? "";
  const isAllSelected = textField.selectionEnd - textField.selectionStart === textField.value.length;
  const isNewFile = event.target !== textField || isAllSelected || (present(history).isDrawn && pasted.trim().includes("\n"));
  const isForField = event.target instanceof HTMLInputElement && event.target.matches("[type=number], [type=password]");
  if (part("solve").hidden || !pasted.trim() || !isNewFile || isForField) return;
  event.preventDefault();
  openText(pasted);
});
onFile(openText);
part("new-board").onclick = () => go(followedBy(history, draftOf(resized({ width: 0, height: 0, cells: "" }, 9, 7))));

limitField.oninput = () => change({ limit: limitField.value }, limitField);
part("answers").onchange = (event) => {
  const chosen = Number(/** @type {HTMLInputElement} */ (event.target).value);
  go(amended(history, { ...present(history), chosen }));
};

part("undo-edit").onclick = () => go(moved(history, -1));
part("redo-edit").onclick = () => go(moved(history, 1));
addEventListener("keydown", (event) => {
  const key = letterOf(event);
  if (part("solve").hidden || !(event.ctrlKey || event.metaKey) || event.altKey || (key !== "Z" && key !== "Y")) return;
  event.preventDefault();
  go(moved(history, key === "Y" || event.shiftKey ? 1 : -1));
});

onDraftsChanged(() => {
  if (!history) return;
  if (isChangedElsewhere(present(history))) go(history);
  listDrafts(present(history).id);
});
onDraftChosen(() => present(history).id, {
  open: openDraft,
  forget(ids) {
    forgetDrafts(ids);
    go(without(history, ids));
  },
});

part("copy").onclick = () => {
  const board = chosenEntry()?.board;
  if (board) copy(`${writeBoard(board)}0 0\n`, "copied");
};
part("copy-answers").onclick = part("save-answers").onclick = ({ target }) => {
  const { output, obstacle = "" } = judgeOutput();
  const { limit } = present(history);
  if (!output) say("notice", obstacle);
  else if (target === part("save-answers")) save(output, "answers.txt");
  else copy(output, "copied-answers", limit && Number(limit) !== JUDGE_LIMIT ? `Copied, for a limit of ${limit}.` : "Copied.");
};
