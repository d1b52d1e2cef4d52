// Each piece of work has one draft, with its limit and its history.

import assert from "node:assert/strict";
import { test } from "node:test";
import { IS_FIREFOX, draftRows, keptTexts, openPage, openTab, paste, retype, settled, shows, squareAt, startServer, textOf } from "./browser.js";

async function start(t) {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  return { url, page, kept: () => keptTexts(page.context(), url) };
}

const openFile = (page, name, text) => page.setInputFiles("#file", { name, mimeType: "text/plain", buffer: Buffer.from(text) });

test("emptying the text in any way keeps the earlier draft whole", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  await page.locator("#text").pressSequentially("my first board");
  for (const key of ["Control+a", "Delete"]) await page.keyboard.press(key);
  await paste(page, "2 1 23");
  for (let letter = 0; letter < 6; letter++) await page.keyboard.press("Backspace");
  await page.keyboard.type("third");
  assert.deepEqual(await keptTexts(page.context(), url), ["third", "2 1 23", "my first board"]);
});

test("slips, Clear and Undo make one draft, whose Undo and Redo work on the next visit", async (t) => {
  const { url, page, kept } = await start(t);
  await page.click("#new-board");
  const versions = [await textOf(page)];
  for (const column of [1, 2, 3, undefined, 4]) {
    await settled(page);
    await (column ? page.mouse.click(...(await squareAt(page, 3, column))) : page.click("#clear"));
    versions.push(await textOf(page));
  }
  await page.keyboard.press("Control+z");
  await page.close();
  assert.deepEqual(await kept(), [versions[4]]);
  const later = await openTab(page.context(), url);
  await later.click("#redo-edit");
  for (const version of versions.reverse()) {
    assert.equal(await textOf(later), version);
    await later.click("#undo-edit");
  }
});

test("a history keeps to its bounds of steps and of characters", async (t) => {
  const { page } = await start(t);
  const lengths = await page.evaluate(async () => {
    const { edited } = await import("./history.js");
    return [[1100, 1], [12, 1e6], [3, 9e6]].map(([edits, size]) => {
      let draft = { text: "", limit: "", chosen: 0, undo: [], redo: [] };
      for (let edit = 0; edit < edits; edit++) draft = edited(draft, { text: "ab"[edit % 2].repeat(size) });
      return draft.undo.length;
    });
  });
  assert.deepEqual(lengths, [1000, 8, 1]);
});

test("a file that is opened or pasted again is the same draft, with its name and its limit", async (t) => {
  const { page, kept } = await start(t);
  const file = "2 1\n2 3\n3 2 201 030\n";
  await retype(page, "#limit", 7);
  for (const open of [() => paste(page, file), () => openFile(page, "<b>.in", file), () => paste(page, file, "#verdict")]) {
    await open();
    await shows(page, "Board 2: 2 throws");
    assert.equal(await page.inputValue("#limit"), "7");
    await page.click("#new-board");
  }
  await draftRows(page);
  await page.getByRole("button", { name: /^<b>\.in ?2 boards, / }).waitFor();
  assert.deepEqual(await kept(), [file]);
});

test("an idle tab follows and writes nothing, and the next visit opens the draft that was last open", async (t) => {
  const { url, page, kept } = await start(t);
  for (const text of ["2 1 32", "3 1\n2 0"]) await paste(page, text, "#verdict");
  await settled(page);
  const idle = await openTab(page.context(), url);
  await idle.evaluate(() => void (IDBObjectStore.prototype.put = () => reportError(new Error("an idle tab wrote"))));
  await page.press("#text", "Control+End");
  await page.keyboard.type(" 3");
  await idle.waitForFunction(() => document.getElementById("text").value === "3 1\n2 0 3", null, { polling: 20 });
  await page.click(`[data-id="${(await draftRows(page))[1]}"] .open`);
  await idle.reload();
  assert.equal(await textOf(await openTab(page.context(), url)), "2 1 32");
  assert.deepEqual(await kept(), ["3 1\n2 0 3", "2 1 32"]);
});

test("two edits of one version make two drafts, and each tab goes on with its own", async (t) => {
  const { url, page, kept } = await start(t);
  await paste(page, "Title");
  await settled(page);
  const tabs = [page, await openTab(page.context(), url)];
  // Neither tab hears of the other's first edit in time.
  for (const tab of tabs) await tab.evaluate(() => void (document.onvisibilitychange = BroadcastChannel.prototype.postMessage = () => {}));
  for (const [index, tab] of [...tabs, ...tabs].entries()) {
    await tab.press("#text", "Control+End");
    await tab.keyboard.type(String(index));
    await tab.reload().then(() => tab.evaluate(() => void (document.onvisibilitychange = BroadcastChannel.prototype.postMessage = () => {})));
  }
  assert.deepEqual(await kept(), ["Title13", "Title02"]);
});

test("a large draft is stored although localStorage is full, and a browser that stores nothing says so", async (t) => {
  const { page, kept } = await start(t);
  const file = `2 1 23\n${`# ${"x".repeat(4000)}\n`.repeat(500)}`;
  await page.evaluate("Storage.prototype.setItem = () => { throw new Error(); }; 0");
  await openFile(page, "large", file);
  await shows(page, "Route: right.");
  await page.evaluate("IDBDatabase.prototype.transaction = () => { throw new Error(); }; 0");
  await paste(page, "2 1 32", "#verdict");
  await shows(page, "would not store this draft");
  assert.ok(String(await kept()) === file);
});

test("a word that a phone's keyboard composes is one piece of work", { skip: IS_FIREFOX && "its driver cannot compose" }, async (t) => {
  const { page, kept } = await start(t);
  const keyboard = await page.context().newCDPSession(page);
  for (const word of ["Title", "Other"]) {
    await page.press("#text", "Control+a");
    for (let end = 1; end <= word.length; end++) await keyboard.send("Input.imeSetComposition", { text: word.slice(0, end), selectionStart: end, selectionEnd: end });
    await keyboard.send("Input.insertText", { text: word });
  }
  assert.deepEqual(await kept(), ["Other", "Title"]);
});

test("Undo leaves the caret at the change", async (t) => {
  const { page } = await start(t);
  await paste(page, "Title\n2 1 23\n");
  for (const key of ["Control+Home", "End", "s", "Control+z", "!"]) await page.press("#text", key);
  assert.equal(await textOf(page), "Title!\n2 1 23\n");
});

test("deleting all but the open one keeps a board that came from a link", async (t) => {
  const { url, page, kept } = await start(t);
  await paste(page, "2 1 32");
  await page.goto(`${url}#v=1&view=solve&board=3x1-203`);
  await shows(page, "from a link");
  await page.evaluate("window.confirm = () => true; 0");
  await draftRows(page);
  await page.click("#forget-others");
  assert.deepEqual(await kept(), ["3 1\n2 0 3\n"]);
});

test("a limit stays with its draft, whatever link or file comes next", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  await paste(page, "Mine\n3 2 201 030\n");
  await retype(page, "#limit", 64);
  await page.waitForURL(/limit=64/);
  await page.goto(`${url}#v=1&view=solve&limit=1&board=3x2-201030`);
  await shows(page, "No route within 1 throw");
  await page.evaluate("history.back()");
  await shows(page, "Route: right, down.");
  assert.deepEqual([await textOf(page), await page.inputValue("#limit")], ["Mine\n3 2 201 030\n", "64"]);
  await page.setInputFiles("#file", { name: "next.in", mimeType: "text/plain", buffer: Buffer.from("13 1 2011111111113") });
  await shows(page, "Board 1: No route within 10 throws");
  await page.click("#undo-edit");
  assert.equal(await page.inputValue("#limit"), "64");
});

test("a draft is stored although the browser has dropped its connection to IndexedDB", async (t) => {
  const { page, kept } = await start(t);
  await page.evaluate(() => {
    const transaction = IDBDatabase.prototype.transaction;
    IDBDatabase.prototype.transaction = function (...details) {
      setTimeout(() => this.close());
      return transaction.apply(this, details);
    };
  });
  for (const text of ["2 1 23", "2 1 32"]) await paste(page, text, "#verdict").then(() => settled(page));
  assert.deepEqual(await kept(), ["2 1 32", "2 1 23"]);
});

test("a deleted draft stays deleted, in every tab and after a reload", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  for (const text of ["2 1 23", "2 1 32"]) await paste(page, text, "#verdict");
  const other = await openTab(page.context(), url);
  await settled(other);
  await page.bringToFront();
  await page.evaluate("window.confirm = () => true; 0");
  await page.click("#earlier summary");
  await page.click('#drafts [aria-current="true"] .forget');
  assert.equal(await page.evaluate("document.activeElement.id"), "drafts-title");
  for (const tab of [page, other]) {
    await tab.reload();
    await settled(tab);
  }
  assert.deepEqual(await keptTexts(page.context(), url), ["2 1 23"]);
});

test("Back from a link returns to the whole file", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  const file = "Title\n2 1\n2 3\n3 2 201 030\n";
  await paste(page, file);
  await shows(page, "Board 1 of 2");
  await page.goto(`${url}#v=1&view=solve&board=3x1-203`);
  await shows(page, "Board 1 of 1");
  // An answer may arrive after the address has changed, but before `hashchange` tells the page. `popstate` comes in
  // that gap, and an input in the limit's field redraws the view as an answer does.
  await page.evaluate(() => addEventListener("popstate", () => document.getElementById("limit").dispatchEvent(new Event("input"))));
  for (const [step, words] of [["back", "Board 1 of 2"], ["forward", "Board 1 of 1"], ["back", "Board 1 of 2"]]) {
    await page.evaluate(`history.${step}()`);
    await shows(page, words);
  }
  assert.deepEqual(await keptTexts(page.context(), url), [file]);
});

test("a reload keeps the text, although the address lags behind it", async (t) => {
  const page = await openPage(t, (await startServer(t)).url);
  await paste(page, "Title\n2 1\n2 3\n");
  await page.waitForFunction(() => location.hash.endsWith("2x1-23"));
  await page.evaluate(() => history.replaceState(null, "", "#v=1&view=solve&board=2x1-32"));
  await page.reload();
  await settled(page);
  assert.equal(await textOf(page), "Title\n2 1\n2 3\n");
});

test("a word is one step to undo, and so is what replaces a selection", async (t) => {
  const page = await openPage(t, (await startServer(t)).url);
  await page.locator("#text").pressSequentially("3 1 203");
  await page.keyboard.press("Control+a");
  await page.keyboard.press("4");
  for (const text of ["3 1 203", ""]) {
    await page.keyboard.press("Control+z");
    assert.equal(await textOf(page), text);
  }
});

test("a click changes one square of a file, even if a later board has a number missing", async (t) => {
  const page = await openPage(t, (await startServer(t)).url);
  const rest = `Case 2:\n3 2\n2 0\n0 0 3\n${"3 2\n2 0 1\n0 3 0\n".repeat(98)}`;
  await paste(page, `Case 1:\n3 1\n0 2 3\n${rest}`);
  await shows(page, "Route: right.");
  await page.mouse.click(...(await squareAt(page, 0, 0)));
  assert.equal(await textOf(page), `Case 1:\n3 1\n1 2 3\n${rest}`);
});
