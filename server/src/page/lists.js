// The solver's lists: the answers, and the mistakes in the text.

import { answerOf, judgeLine } from "./answers.js";
import { element, find, part, reveal, say } from "./dom.js";
import { unreadLines } from "./text.js";
import { headline } from "./verdict.js";
import { count } from "./words.js";

/** @import { TextEntry } from "./api.js" */
/** @import { Reading } from "./text.js" */

const MAX_PROBLEMS = 50;

/** @type {Reading | undefined} */
let listedReading;

/**
 * The rows are kept from one call to the next, and with them the focus.
 * @param {TextEntry[]} entries
 * @param {TextEntry | undefined} chosen
 * @param {string} limit
 * @param {boolean} isStale The text has changed since these entries were read, so their answers are not shown.
 */
export function listAnswers(entries, chosen, limit, isStale) {
  const list = part("answers");
  while (list.children.length > entries.length) list.lastChild?.remove();
  for (let index = list.children.length; index < entries.length; index++) {
    const button = element("input", { type: "radio", name: "chosen", value: index });
    list.append(element("label", {}, button, element("span", {})));
  }
  [...list.children].forEach((row, index) => {
    const entry = entries[index];
    const answer = answerOf(entry, limit);
    const result = answer ? headline(answer) : judgeLine(entry, limit);
    const [button, words] = /** @type {[HTMLInputElement, Element]} */ ([...row.children]);
    const text = `Board ${index + 1}: ${(!isStale && result) || "…"}`;
    if (words.textContent !== text) words.textContent = text;
    row.classList.toggle("warning", !entry.board);
    if (entry === chosen && !button.checked) reveal("answers", row);
    button.checked = entry === chosen;
  });
}

/** @param {Reading | undefined} reading */
export function listProblems(reading) {
  if (reading === listedReading) return;
  listedReading = reading;
  const faulty = reading?.entries.filter((entry) => entry.problem) ?? [];
  // The last problem is always listed, because it may be the one that stopped the reading.
  const listed = faulty.filter((_, index) => index < MAX_PROBLEMS - 1 || index === faulty.length - 1);
  part("problems").replaceChildren(...listed.map(problemRow));
  const unread = reading ? unreadLines(reading) : 0;
  const remarks = [
    faulty.length > listed.length && `${count(faulty.length - listed.length, "more problem")} will show once these are mended.`,
    reading?.nextLine && "This text holds more than the page can take.",
    unread > 0 && `The last ${unread === 1 ? "line was" : `${unread} lines were`} not read.`,
  ];
  say("unread", remarks.filter(Boolean).join(" "));
}

/**
 * @param {TextEntry} entry
 * @returns {HTMLElement}
 */
function problemRow({ line, problem }) {
  const button = element("button", {}, `Line ${line}`);
  button.onclick = () => selectLine(line);
  const quote = problem?.quote ? [element("code", {}, problem.quote)] : [];
  const cause = element("p", { class: "warning" }, problem?.cause ?? "");
  return element("li", {}, button, element("div", {}, cause, ...quote, element("p", {}, problem?.help ?? "")));
}

/** @param {number} line */
function selectLine(line) {
  const field = find("text", HTMLTextAreaElement);
  const lines = field.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  field.focus();
  field.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  field.scrollTop = ((line - 0.5) / lines.length) * field.scrollHeight - field.clientHeight / 2;
}
