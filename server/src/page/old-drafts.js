// Moves the drafts of the storage's first four layouts to the shelf. What is moved is removed, so this works only once.

import { edited } from "./history.js";
import { readLink } from "./link.js";
import { isDraft, readShelf, replaceDrafts } from "./shelf.js";
import { keysFrom, read, readMap, remove, write } from "./storage.js";
import { fileOf } from "./text.js";

export async function migrateDrafts() {
  // The first layout kept its one draft as a link. The others had a key for each, and put large ones on the shelf.
  const links = readMap("links");
  const { board, limit } = readLink(String(links.get("solve"))) ?? {};
  const linked = board && { id: "link", text: fileOf(board), limit: String(limit ?? ""), isDrawn: true, time: Date.now() };
  const shelved = (await readShelf()).filter((record) => !isDraft(record));
  const keys = keysFrom("draft.");
  const old = [linked, ...shelved, ...keys.map((key) => read("localStorage", key))].filter((draft) => typeof draft?.text === "string");
  // A draft may be in both stores. Its later copy gets the same id, and so takes the place of the earlier one.
  const drafts = old.sort((one, other) => one.time - other.time).map(({ id, text, fullest = text, limit = "", chosen = 0, name, isDrawn, time }) => {
    // The fourth layout also kept the `fullest` earlier text, which becomes a step to undo.
    return edited({ id: `moved-${id}`, work: id, text: fullest, limit, chosen, name, isDrawn, time, undo: [], redo: [] }, { text });
  });
  if (!(await replaceDrafts(shelved.map(({ id }) => id), drafts))) return;
  [...keys, ...keysFrom("shelf")].forEach(remove);
  if (board && links.delete("solve")) write("localStorage", "links", [...links]);
}
