// The list of drafts. Each has a picture of its board, its name or size, its number of boards and its time.

import { element, find, keepingFocus, offer, part, shape } from "./dom.js";
import { drawSmall } from "./drawing.js";
import { keptDraft, keptDrafts } from "./shelf.js";
import { boardsOf, readText } from "./text.js";
import { count } from "./words.js";

/** @import { KeptDraft } from "./shelf.js" */

const details = find("earlier", HTMLDetailsElement);

/**
 * The rows that are listed, by draft. A row is made anew only if its draft has changed.
 * @type {Map<string, { time: number, row: HTMLElement }>}
 */
let rows = new Map();

/** Pictures are fetched one at a time, so that hundreds of drafts do not hold up the answers. */
let pictures = Promise.resolve();

/** @param {string} openId */
export function listDrafts(openId) {
  if (!details.open) return;
  const rowOf = (/** @type {KeptDraft} */ draft) => (rows.get(draft.id)?.time === draft.time && rows.get(draft.id)?.row) || newRow(draft);
  // Edits can make drafts equal. They get one row, which stands for the open one or else the latest.
  const drafts = keptDrafts();
  const open = drafts.find(({ id }) => id === openId);
  const isListed = (/** @type {KeptDraft} */ draft) => draft === (draft.text === open?.text ? open : drafts.find(({ text }) => text === draft.text));
  rows = new Map(drafts.filter(isListed).map((draft) => [draft.id, { time: draft.time, row: rowOf(draft) }]));
  const list = part("drafts");
  const wanted = [...rows.values()].map(({ row }) => row);
  if (wanted.length !== list.children.length || wanted.some((row, index) => row !== list.children[index])) {
    keepingFocus("drafts-title", () => list.replaceChildren(...wanted));
  }
  for (const [id, { row }] of rows) row.setAttribute("aria-current", String(id === openId));
  offer("forget-others", [...rows.keys()].some((id) => id !== openId));
}

/**
 * @param {KeptDraft} draft
 * @returns {HTMLElement}
 */
function newRow({ id, text, name, time }) {
  const firstLine = text.trim().split("\n", 1)[0];
  const picture = shape("svg", { "aria-hidden": "true" });
  const title = element("strong", {}, name ?? firstLine.slice(0, 40));
  const facts = element("span", {}, title, new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "medium" }));
  const row = element("li", { "data-id": id }, element("button", { class: "open" }, picture, facts), element("button", { class: "forget" }, "Delete"));
  const addBoards = async () => {
    if (!row.isConnected) return;
    const reading = await readText(text);
    title.after(`${reading.nextLine ? "over " : ""}${count(boardsOf(reading).length, "board")}, `);
    const board = reading.entries.find((entry) => entry.board)?.board;
    if (board) drawSmall(picture, board);
    if (board && !name && /^\W*\d|^\s*[[{]/.test(firstLine)) title.textContent = `${board.width} × ${board.height}`;
  };
  // The row does without its picture and its count if the server refuses.
  pictures = pictures.then(addBoards).catch(() => {});
  return row;
}

/**
 * @param {() => string} openId
 * @param {{ open: (id: string) => void, forget: (ids: string[]) => void }} listeners
 */
export function onDraftChosen(openId, { open, forget }) {
  details.ontoggle = () => listDrafts(openId());
  part("drafts").onclick = ({ target }) => {
    const button = target instanceof Element ? target.closest("button") : null;
    const id = button?.parentElement?.dataset.id;
    if (!id) return;
    if (button.className === "open") open(id);
    else if (confirm("Delete this draft for good?")) forget(keptDrafts().flatMap((draft) => (draft.text === keptDraft(id)?.text ? draft.id : [])));
  };
  part("forget-others").onclick = () => {
    const others = keptDrafts().map(({ id }) => id).filter((id) => id !== openId());
    if (others.length && confirm(`Delete ${count(rows.size - Number(rows.has(openId())), "draft")} for good, and keep only the open one?`)) forget(others);
  };
}
