// Text on its way in from a file, and out to a file or the clipboard.

import { element, find, part, say } from "./dom.js";

const MAX_FILE_BYTES = 4 << 20;

const COPIED_SIGN_MS = 3000;

/**
 * Expands a file in gzip, but stops as soon as it is known to be too large.
 * @param {File} file
 * @returns {Promise<Blob>}
 */
async function expanded(file) {
  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const pieces = [];
  let size = 0;
  while (size <= MAX_FILE_BYTES) {
    const { value } = await reader.read();
    if (!value) return new Blob(pieces);
    pieces.push(value);
    size += value.length;
  }
  await reader.cancel();
  return new Blob(pieces);
}

/**
 * Gives `listener` the text and the name of each file that is opened, or dropped on the solver.
 * @param {(text: string, name: string) => void} listener
 */
export function onFile(listener) {
  /** @param {FileList | null | undefined} files */
  const open = async (files) => {
    const file = files?.[0];
    if (!file) return;
    if (files.length > 1) return say("notice", "Open one file at a time.");
    const isGzip = file.name.toLowerCase().endsWith(".gz");
    const contents = isGzip ? await expanded(file).catch(() => undefined) : file;
    if (!contents) return say("notice", "This browser cannot expand this file. Expand it first, and open the result.");
    if (contents.size > MAX_FILE_BYTES) return say("notice", "This file holds over 4 MB. The command `curling solve` takes any size.");
    const reader = new FileReader();
    reader.onload = () => (String(reader.result).trim() ? listener(String(reader.result), file.name) : say("notice", "This file is empty, so it was not opened."));
    reader.onerror = () => say("notice", "This file cannot be read.");
    reader.readAsText(contents);
  };
  const field = find("file", HTMLInputElement);
  part("open-file").onclick = () => field.click();
  field.onchange = () => {
    open(field.files);
    field.value = "";
  };
  const isForSolver = (/** @type {DragEvent} */ event) => !part("solve").hidden && event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => isForSolver(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!isForSolver(event)) return;
    event.preventDefault();
    open(event.dataTransfer?.files);
  });
}

/**
 * @param {string} text
 * @param {string} name
 */
export function save(text, name) {
  element("a", { href: `data:text/plain,${encodeURIComponent(text)}`, download: name }).click();
}

/**
 * @param {string} text
 * @param {string} sign The element that says how it went.
 * @param {string} success
 */
export async function copy(text, sign, success = "Copied.") {
  try {
    await navigator.clipboard.writeText(text);
    say(sign, success);
    setTimeout(() => say(sign, ""), COPIED_SIGN_MS);
  } catch {
    // Browsers have no clipboard for a page that came over plain HTTP from another machine.
    const field = /** @type {HTMLTextAreaElement} */ (element("textarea", { readonly: "", "aria-label": "Text to copy" }, text));
    const button = element("button", {}, "Close");
    const opener = /** @type {HTMLElement | null} */ (document.activeElement);
    const close = () => {
      say(sign, "");
      opener?.focus();
    };
    button.onclick = close;
    part(sign).onkeydown = ({ key }) => void (key === "Escape" && close());
    part(sign).replaceChildren("Copy this with your keyboard or the menu.", field, button);
    field.focus();
    field.select();
  }
}
