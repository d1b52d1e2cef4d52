// The solver's text box and limit, with pasting and with Undo and Redo.

import { find, offer, part } from "./dom.js";
import { begin, canGo, change, go, openText, present } from "./drafts.js";
import { onFile } from "./files.js";
import { letterOf } from "./gestures.js";
import { difference } from "./history.js";

export const textField = find("text", HTMLTextAreaElement);
export const limitField = find("limit", HTMLInputElement);

/** What the text box holds. Asking the box would copy a large file each time. */
let shownText = "";

/** The input that the box is about to get, and where the last one left the caret. One insertion may come as several events. */
let input = { cause: {}, inputType: "", replacesAll: false, caret: 0 };

export function showFields() {
  const { text, limit } = present();
  if (text !== shownText) {
    // Replacing only what differs leaves the caret at the change.
    const patch = difference(shownText, text);
    textField.setRangeText(patch.text, patch.start, patch.end, "end");
    shownText = text;
  }
  if (limitField.value !== limit) limitField.value = limit;
  offer("undo-edit", canGo("undo"));
  offer("redo-edit", canGo("redo"));
}

/** @returns {boolean} */
function isAllSelected() {
  return !shownText.slice(0, textField.selectionStart).trim() && !shownText.slice(textField.selectionEnd).trim();
}

textField.addEventListener("compositionstart", () => (input.inputType = ""));
textField.onbeforeinput = ({ inputType, isComposing }) => {
  // Letters that are typed or deleted in one place make one step. A phone's keyboard replaces its word with each letter.
  const isAtCaret = textField.selectionStart === input.caret && textField.selectionEnd === input.caret;
  const goesOn = inputType === input.inputType && (isComposing || (isAtCaret && /Text$|Backward$|Forward$/.test(inputType)));
  input = { ...input, cause: goesOn ? input.cause : {}, inputType, replacesAll: !goesOn && isAllSelected() && shownText.trim() !== "" };
};
textField.oninput = () => {
  const { cause, replacesAll } = input;
  input = { ...input, replacesAll: false, caret: textField.selectionEnd };
  shownText = textField.value;
  if (replacesAll) begin({ text: shownText }, cause);
  else change({ text: shownText, isDrawn: false }, cause);
};
limitField.oninput = () => change({ limit: limitField.value }, limitField);

// A file that is pasted takes the place of a drawing, rather than landing inside it.
addEventListener("paste", (event) => {
  const pasted = event.clipboardData?.getData("text/plain") ?? "";
  const isForField = event.target instanceof HTMLInputElement && event.target.matches("[type=number], [type=password]");
  if (part("solve").hidden || !pasted.trim() || isForField) return;
  if (event.target === textField && !isAllSelected() && !(present().isDrawn && pasted.trim().includes("\n"))) return;
  event.preventDefault();
  openText(pasted);
});
onFile(openText);

part("undo-edit").onclick = () => go("undo");
part("redo-edit").onclick = () => go("redo");
addEventListener("keydown", (event) => {
  const key = letterOf(event);
  if (part("solve").hidden || !(event.ctrlKey || event.metaKey) || event.altKey || (key !== "Z" && key !== "Y")) return;
  event.preventDefault();
  go(key === "Y" || event.shiftKey ? "redo" : "undo");
});
