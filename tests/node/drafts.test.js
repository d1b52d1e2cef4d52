// No click, key, reload, link or second tab loses what was typed, pasted or drawn.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { atRest, dice, openPage, openTab, openWithStored, paste, retype, settled, shows, squareAt, startServer, winByHints } from "./browser.js";

const SEEDS = Number(process.env.CURLING_WALKS ?? 2);
const STEPS = 40;

const textOf = (page) => page.inputValue("#text");

async function pressUntilEmpty(page, key) {
  await page.press("#text", "Control+End");
  while (await textOf(page)) await page.keyboard.press(key);
}

/** Selects with the mouse, from the first letter to the end of the last line, but not the newline after that. */
async function dragOverText(page) {
  await page.locator("#text").scrollIntoViewIfNeeded();
  await page.$eval("#text", (field) => field.scrollTo(0, 0));
  const { x, y, width, height } = await page.locator("#text").boundingBox();
  await page.mouse.click(x + width / 2, y + 15);
  await page.mouse.move(x + 4, y + 15);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + height - 20, { steps: 3 });
  await page.mouse.up();
  for (const key of ["Control+Shift+End", "Shift+ArrowLeft"]) await page.keyboard.press(key);
}

function randomFile(roll) {
  const board = (_, index) => `Case ${index + 1}:\n3 2\n2 ${roll(2)} ${roll(2)}\n${roll(2)} ${roll(2)} 3\n`;
  const file = `# file ${roll(1e6)}\n${Array.from({ length: 2 + roll(4) }, board).join("")}`;
  return roll(3) ? file : `${file}3 2\n2 0\n0 0 3\n${file}`;
}

/** These may change the open board, and no other line. */
const DRAWINGS = {
  async square(page, roll) {
    await page.locator("[name=tool]").nth(roll(3)).click();
    await page.mouse.click(...(await squareAt(page, roll(2), roll(2))));
  },
  async drag(page) {
    await page.mouse.move(...(await squareAt(page, 0, 0)));
    await page.mouse.down();
    await page.mouse.move(...(await squareAt(page, 1, 1)), { steps: 4 });
    await page.mouse.up();
  },
  clear: (page) => page.click("#clear"),
  resize: (page, roll) => retype(page, "#width", 2 + roll(4)),
};

const TYPING = {
  async title(page, roll) {
    await page.press("#text", "Control+Home");
    await page.keyboard.type(`# note ${roll(1e6)} `);
  },
};

/** These start another piece of work. */
const REPLACEMENTS = {
  paste: (page, roll) => paste(page, randomFile(roll), "#verdict"),
  async halfTyped(page, roll) {
    await page.press("#text", "Control+a");
    await page.keyboard.type(`4 ${2 + roll(60)}\n2 0`);
  },
  async pasteOverDrag(page, roll) {
    await dragOverText(page);
    await paste(page, `${2 + roll(8)}th file, ${roll(1e9)}${roll(1e9)}\n4 1\n3 0 ${roll(2)} 2`);
  },
  async selectAndDelete(page) {
    for (const key of ["Control+a", "Delete"]) await page.press("#text", key);
  },
  wordByWord: (page) => pressUntilEmpty(page, "Control+Backspace"),
  newBoard: (page) => page.click("#new-board"),
  async link(page, roll) {
    await page.goto(page.url().replace(/#.*/, "") + `#v=1&view=solve&board=4x2-2${roll(2)}${roll(2)}${roll(2)}1${roll(2)}13`);
    // The page hears of a new address a moment after the browser does.
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  },
};

/** These must leave the text as it is. */
const VISITS = {
  reload: (page) => page.reload(),
  async play(page) {
    await page.click("#to-play");
    await shows(page, "Throws 0");
    await page.click("#to-solve");
  },
  limit: (page, roll) => page.fill("#limit", ["", "0", "3", "64"][roll(4)]),
  async choose(page, roll) {
    const answers = await page.locator("#answers input").all();
    if (answers.length) await answers[roll(answers.length)].check();
  },
};

const ACTIONS = Object.entries({ ...DRAWINGS, ...TYPING, ...REPLACEMENTS, ...VISITS });

async function assertUndoable(page, roll, before, after, story) {
  const [undo, redo] = roll(2)
    ? [() => page.click("#undo-edit"), () => page.click("#redo-edit")]
    : [() => page.keyboard.press("Control+z"), () => page.keyboard.press("Control+Shift+z")];
  if (roll(4) === 0) await page.reload();
  await undo();
  assert.equal(await textOf(page), before, `undo after ${story}`);
  await redo();
  assert.equal(await textOf(page), after, `redo after ${story}`);
}

/** The texts that a new tab can open. */
async function keptTexts(context, url) {
  const page = await openTab(context, url);
  await page.click("#to-solve");
  await page.click("#earlier summary");
  await page.waitForSelector("#forget-others[aria-disabled]");
  const texts = [];
  for (const id of await page.$$eval("#drafts li", (rows) => rows.map((row) => row.dataset.id))) {
    await page.click(`[data-id="${id}"] .open`);
    texts.push(await textOf(page));
  }
  await page.close();
  return texts;
}

/** The drafts that there should be. Each tab has a piece of work open, and both may have the same one. */
class Expected {
  constructor(text) {
    this.works = [{ versions: [text], text, isKept: true }];
    this.open = [this.works[0], this.works[0]];
  }

  begin(tab, text, isKept) {
    this.open[tab] = { versions: [text], text, isKept };
    this.works.push(this.open[tab]);
  }

  change(tab, text) {
    if (this.open[0] === this.open[1]) this.begin(tab, text, true);
    else Object.assign(this.open[tab], { versions: [...this.open[tab].versions, text], text, isKept: true });
  }

  /** Of a work that was deleted bit by bit, the version that stays is the fullest, which need not be the latest. */
  missingFrom(texts) {
    const isFound = (work) => (work.wasWornDown ? work.versions : [work.text]).some((text) => texts.includes(text));
    return this.works.filter((work) => work.isKept && !isFound(work)).map((work) => work.text);
  }
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`a random walk over two tabs loses no piece of work, with seed ${seed}`, async (t) => {
    const roll = dice(seed);
    const { url } = await startServer(t);
    const first = await openPage(t, url);
    await paste(first, randomFile(roll));
    const tabs = [first, await openTab(first.context(), url)];
    const expected = new Expected(await textOf(first));
    let story = "";
    for (let step = 0; step < STEPS; step++) {
      const tab = roll(2);
      const page = tabs[tab];
      const [name, act] = ACTIONS[roll(ACTIONS.length)];
      story += ` ${name}@${tab}`;
      await page.bringToFront();
      await settled(page);
      const before = await textOf(page);
      assert.equal(before, expected.open[tab].text, story);
      if (name in DRAWINGS && !(await page.isVisible("#editor"))) continue;
      await act(page, roll);
      await settled(page);
      const after = await textOf(page);
      const titles = (text) => text.match(/^(Case|#).*/gm);
      if (name in VISITS) assert.equal(after, before, story);
      if (name in DRAWINGS) assert.deepEqual(titles(after), titles(before), story);
      if (after === before) continue;
      // Typing is not always one step to undo: a new line starts another, and two runs of letters join into one.
      if (!(name in TYPING) && !["halfTyped", "wordByWord"].includes(name)) await assertUndoable(page, roll, before, after, story);
      if (name === "wordByWord") expected.open[tab].wasWornDown = true;
      if (name in REPLACEMENTS) expected.begin(tab, after, after !== "" && name !== "link" && name !== "newBoard");
      else expected.change(tab, after);
    }
    const kept = await keptTexts(first.context(), url);
    assert.deepEqual(expected.missingFrom(kept), [], story);
    assert.equal(new Set(kept).size, kept.length, story);
    assert.ok(kept.length <= 2 * expected.works.length, `${kept.length} drafts after ${story}`);
  });
}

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

test("a paste over most of a file, Clear and deleting by words each leave the fuller version, and nothing else", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  const [first, second] = ["4 2\n2 1 1 0\n1 0 1 3\n", "4 2\n3 0 1 1\n1 1 0 2\n"];
  await paste(page, first);
  await retype(page, "#limit", 64);
  await dragOverText(page);
  await paste(page, second.trim());
  assert.deepEqual([await textOf(page), await page.inputValue("#limit")], [second, ""]);
  await settled(page);
  await page.click("#clear");
  await page.mouse.click(...(await squareAt(page, 0, 1)));
  const third = await textOf(page);
  await pressUntilEmpty(page, "Control+Backspace");
  const fourth = randomFile(dice(1));
  await paste(page, fourth);
  await pressUntilEmpty(page, "Backspace");
  assert.deepEqual(await keptTexts(page.context(), url), [fourth, third, second, first]);
});

test("a file that is opened three times is one draft with its name, and a stray letter is none", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  const stray = async (before) => {
    for (const key of [before, "x", "Control+z"]) await page.press("#text", key);
  };
  await stray("End");
  const file = "2 1\n2 3\n3 2 201 030\n";
  for (let times = 0; times < 3; times++) {
    await page.click("#new-board");
    await stray("End");
    await page.setInputFiles("#file", { name: "<b>.in", mimeType: "text/plain", buffer: Buffer.from(file) });
    await shows(page, "Board 2: 2 throws");
    await stray("Control+a");
  }
  await page.click("#earlier summary");
  await page.getByRole("button", { name: /^<b>\.in ?2 boards, / }).waitFor();
  assert.equal(await page.evaluate(() => Object.keys(localStorage).filter((key) => key.includes("draft.")).length), 1);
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

test("a large draft is stored although the browser has dropped its connections to IndexedDB", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  await page.evaluate(() => {
    const transaction = IDBDatabase.prototype.transaction;
    IDBDatabase.prototype.transaction = function (...details) {
      setTimeout(() => this.close());
      return transaction.apply(this, details);
    };
  });
  for (const name of ["one", "two"]) {
    const before = await page.evaluate("localStorage.getItem('curling.v1.shelf')");
    await page.setInputFiles("#file", { name, mimeType: "text/plain", buffer: Buffer.from(`2 1 23\n${`# ${name} ${"x".repeat(4000)}\n`.repeat(400)}`) });
    await page.waitForFunction((old) => localStorage.getItem("curling.v1.shelf") !== old, before);
    await settled(page);
  }
  assert.deepEqual((await keptTexts(page.context(), url)).map((text) => text.slice(9, 12)), ["two", "one"]);
});

test("what release 0.5.0 stored opens whole, from IndexedDB too, and a place that a look had moved is mended", async (t) => {
  const { url } = await startServer(t);
  const stored = JSON.parse(await readFile(new URL("stored-0.5.0.json", import.meta.url), "utf8"));
  const page = await openPage(t, `${url}icon.svg`);
  await page.evaluate(({ local, shelf }) => new Promise((resolve) => {
    for (const [key, value] of Object.entries(local)) localStorage.setItem(key, value);
    const opening = indexedDB.open("curling.v1");
    opening.onupgradeneeded = () => {
      const store = opening.result.createObjectStore("drafts", { keyPath: "id" });
      shelf.forEach((draft) => store.put(draft));
    };
    opening.onsuccess = resolve;
  }), stored);
  await page.goto(url);
  await page.getByRole("heading", { name: "Level 3", exact: true }).waitFor();
  await shows(page, "2 won");
  await shows(page, "Throws 1,");
  await page.click("#to-solve");
  await shows(page, "Board 2 of 2");
  assert.equal(await page.inputValue("#limit"), "7");
  const drafts = Object.entries(stored.local).filter(([key]) => key.includes("draft.")).map(([, draft]) => JSON.parse(draft));
  assert.deepEqual((await keptTexts(page.context(), url)).sort(), [...drafts, ...stored.shelf].map(({ text }) => text).sort());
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

test("drafts that fill the storage all open, leave room for a win, and go with one confirmation", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, `${url}icon.svg`);
  // This fills it to the last character, as release 0.4.0 could.
  const count = await page.evaluate(() => {
    let id = 0;
    for (let size = 200_000; size >= 1; ) {
      const draft = { id: `${id}`, text: `2 1 23\n#${id}${"x".repeat(size)}`, limit: "", chosen: 0, time: id };
      try {
        localStorage.setItem(`curling.v1.draft.${id}`, JSON.stringify(draft));
        id++;
      } catch {
        size >>= 2;
      }
    }
    return id;
  });
  await page.goto(`${url}#v=1&view=play`);
  await atRest(page);
  await winByHints(page);
  await page.reload();
  await shows(page, "1 won");
  const texts = await keptTexts(page.context(), url);
  assert.ok(texts.length === count && texts.every((text) => text.startsWith("2 1 23")));

  await page.bringToFront();
  await page.click("#to-solve");
  await page.click("#earlier summary");
  await page.locator("#drafts svg .stop").first().waitFor();
  await page.evaluate("window.confirm = () => (window.asked = (window.asked ?? 0) + 1); 0");
  await page.click("#forget-others");
  assert.equal(await page.evaluate("asked"), 1);
  assert.deepEqual(await keptTexts(page.context(), url), [await textOf(page)]);
});

test("the drafts that release 0.4.0 wrote still open, with their limit and their chosen board", async (t) => {
  const { url } = await startServer(t);
  const stored = JSON.parse(await readFile(new URL("stored-0.4.0.json", import.meta.url), "utf8"));
  const page = await openWithStored(t, url, stored);
  await page.click("#to-solve");
  await shows(page, "Board 2 of 2");
  assert.equal(await page.inputValue("#limit"), "7");
  const drafts = Object.entries(stored).filter(([key]) => key.includes("draft."));
  assert.deepEqual((await keptTexts(page.context(), url)).sort(), drafts.map(([, draft]) => JSON.parse(draft).text).sort());
});

test("a draft outlives its tab, although a second tab wrote over it", async (t) => {
  const { url } = await startServer(t);
  const first = await openPage(t, url);
  await paste(first, "3 1\n2 0");
  const second = await openTab(first.context(), url);
  await settled(second);
  await second.press("#text", "Control+End");
  await second.keyboard.type(" 3");
  await first.waitForFunction(() => Object.keys(localStorage).filter((key) => key.includes("draft.")).length === 2);
  await first.close();
  assert.deepEqual((await keptTexts(second.context(), url)).sort(), ["3 1\n2 0", "3 1\n2 0 3"]);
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

test("the draft, the game and the links that release 0.3.0 wrote still open", async (t) => {
  const { url } = await startServer(t);
  const stored = JSON.parse(await readFile(new URL("stored-0.3.0.json", import.meta.url), "utf8"));
  const page = await openWithStored(t, url, stored.localStorage);
  await shows(page, "Throws 1,");
  await page.click("#to-solve");
  const friend = await openPage(t, url + stored.link);
  for (const tab of [page, friend]) {
    await shows(tab, "Route: right, down.");
    assert.equal(await textOf(tab), "3 2\n2 0 1\n0 3 0\n");
    assert.equal(await tab.inputValue("#limit"), "7");
  }
});
