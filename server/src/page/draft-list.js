// The list of drafts. Each has a picture of its board, its name or size, its number of boards and its time.

import { element, find, keepingFocus, offer, part, shape } from "./dom.js";
import { drawSmall } from "./drawing.js";
import { amend, forget, openDraft, present } from "./drafts.js";
import { keptDrafts } from "./shelf.js";
import { boardsOf, readText } from "./text.js";
import { count } from "./words.js";

/** @import { Draft } from "./shelf.js" */

const details = find("earlier", HTMLDetailsElement);

/**
 * The rows that are listed, by the id of their draft's version.
 * @type {Map<string, HTMLElement>}
 */
let rows = new Map();

/** Pictures are fetched one at a time, so that hundreds of drafts do not hold up the answers. */
let pictures = Promise.resolve();

export function listDrafts() {
  if (!details.open) return;
  rows = new Map(keptDrafts().map((draft) => [draft.id, rows.get(draft.id) ?? newRow(draft)]));
  const list = part("drafts");
  // A row that is put back loses the click that is under way on it.
  if (rows.size !== list.children.length || [...rows.values()].some((row, index) => row !== list.children[index])) {
    keepingFocus("drafts-title", () => list.replaceChildren(...rows.values()));
  }
  for (const [id, row] of rows) row.setAttribute("aria-current", String(id === present().id));
  offer("forget-others", [...rows.keys()].some((id) => id !== present().id));
}

/**
 * @param {Draft} draft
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

details.ontoggle = listDrafts;
part("drafts").onclick = ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  const id = button?.parentElement?.dataset.id;
  if (!id) return;
  if (button.className === "open") openDraft({ id });
  else if (confirm("Delete this draft for good?")) forget([id]);
};
part("forget-others").onclick = () => {
  const others = [...rows.keys()].filter((id) => id !== present().id);
  if (!others.length || !confirm(`Delete ${count(others.length, "draft")} for good, and keep only the open one?`)) return;
  // A link's board has no row until it is changed, or until it is kept like this.
  if (present().isLoose && present().text.trim()) amend({ isLoose: false });
  forget(others);
};
