// The list of drafts. Each has a picture of its board, its title or size, and its time.

import { readBoards } from "./api.js";
import { element, find, keepingFocus, offer, part, shape } from "./dom.js";
import { drawSmall } from "./drawing.js";
import { keptDrafts } from "./shelf.js";
import { count } from "./words.js";

/** @import { Board } from "./board.js" */
/** @import { KeptDraft } from "./shelf.js" */

/** This much of a text holds its first board, however large that is. */
const PICTURE_CHARACTERS = 20_000;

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
  rows = new Map(keptDrafts().map((draft) => [draft.id, { time: draft.time, row: rowOf(draft) }]));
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
function newRow({ id, text, time }) {
  const lines = text.trim().split("\n");
  const when = new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
  const picture = shape("svg", { "aria-hidden": "true" });
  const title = element("strong", {}, lines[0].slice(0, 40));
  const open = element("button", { class: "open" }, picture, element("span", {}, title, `${count(lines.length, "line")}, ${when}`));
  const row = element("li", { "data-id": id }, open, element("button", { class: "forget" }, "Delete"));
  const addPicture = async () => {
    const board = row.isConnected ? await firstBoard(text) : undefined;
    if (!board) return;
    drawSmall(picture, board);
    if (/^\W*\d|^\s*[[{]/.test(lines[0])) title.textContent = `${board.width} × ${board.height}`;
  };
  // The row does without its picture if the server refuses.
  pictures = pictures.then(addPicture).catch(() => {});
  return row;
}

/**
 * @param {string} text
 * @returns {Promise<Board | undefined>}
 */
async function firstBoard(text) {
  const { entries = [] } = await readBoards(text.slice(0, PICTURE_CHARACTERS));
  return entries.find((entry) => entry.board)?.board;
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
    else if (confirm("Delete this draft for good?")) forget([id]);
  };
  part("forget-others").onclick = () => {
    const others = keptDrafts().map(({ id }) => id).filter((id) => id !== openId());
    if (others.length && confirm(`Delete ${count(others.length, "draft")} for good, and keep only the open one?`)) forget(others);
  };
}
