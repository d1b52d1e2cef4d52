// No click, key, reload, link or second tab loses what was typed, pasted or drawn.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { dice, openPage, openTab, paste, retype, settled, shows, squareAt, startServer } from "./browser.js";

const SEEDS = Number(process.env.CURLING_WALKS ?? 2);
const STEPS = 40;

const textOf = (page) => page.inputValue("#text");

function randomFile(roll) {
  const board = (_, index) => `Case ${index + 1}:\n3 2\n2 ${roll(2)} ${roll(2)}\n${roll(2)} ${roll(2)} 3\n`;
  const file = `# file ${roll(1e6)}\n${Array.from({ length: 2 + roll(4) }, board).join("")}`;
  return roll(3) ? file : `${file}3 2\n2 0\n0 0 3\n${file}`;
}

/** These may change the open board, and no other line. */
const DRAWINGS = {
  async square(page, roll) {
    await page.locator("[name=tool]").nth(roll(3)).check();
    await page.mouse.click(...(await squareAt(page, roll(2), roll(2))));
  },
  clear: (page) => page.click("#clear"),
  resize: (page, roll) => retype(page, "#width", 2 + roll(4)),
};

const REPLACEMENTS = {
  paste: (page, roll) => paste(page, randomFile(roll), "#editor"),
  halfTyped: (page, roll) => page.fill("#text", `4 ${2 + roll(60)}\n2 0`),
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

const ACTIONS = Object.entries({ ...DRAWINGS, ...REPLACEMENTS, ...VISITS });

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
  await page.focus("#drafts");
  const texts = [];
  for (const id of await page.$$eval("#drafts option", (options) => options.map((option) => option.value))) {
    await page.selectOption("#drafts", id);
    await page.click("#open-draft");
    texts.push(await textOf(page));
  }
  return texts;
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`a random walk over two tabs loses nothing, with seed ${seed}`, async (t) => {
    const roll = dice(seed);
    const { url } = await startServer(t);
    const first = await openPage(t, url);
    await paste(first, randomFile(roll));
    const tabs = [first, await openTab(first.context(), url)];
    const texts = await Promise.all(tabs.map(textOf));
    const ownTexts = [...texts];
    let story = "";
    for (let step = 0; step < STEPS; step++) {
      const tab = roll(2);
      const page = tabs[tab];
      const [name, act] = ACTIONS[roll(ACTIONS.length)];
      story += ` ${name}@${tab}`;
      await page.bringToFront();
      await settled(page);
      const before = await textOf(page);
      assert.equal(before, texts[tab], story);
      await act(page, roll);
      await settled(page);
      const after = await textOf(page);
      const titles = (text) => text.match(/^(Case|#).*/gm);
      if (name in VISITS) assert.equal(after, before, story);
      if (name in DRAWINGS) assert.deepEqual(titles(after), titles(before), story);
      if (after !== before) await assertUndoable(page, roll, before, after, story);
      texts[tab] = after;
      if (after !== before && name !== "link") ownTexts[tab] = after;
    }
    const kept = await keptTexts(first.context(), url);
    for (const text of ownTexts) assert.ok(kept.includes(text), `${text} after ${story}`);
  });
}

test("a draft outlives its tab, although a second tab wrote over it", async (t) => {
  const { url } = await startServer(t);
  const first = await openPage(t, url);
  await paste(first, "3 1\n2 0");
  const second = await openTab(first.context(), url);
  await second.fill("#text", "4 1");
  await first.locator("#drafts option").nth(1).waitFor({ state: "attached" });
  await first.close();
  assert.deepEqual((await keptTexts(second.context(), url)).sort(), ["3 1\n2 0", "4 1"]);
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
  const page = await openPage(t, `${url}icon.svg`);
  await page.evaluate((pairs) => pairs.forEach(([key, value]) => localStorage.setItem(key, value)), Object.entries(stored.localStorage));
  await page.goto(url);
  await shows(page, "Throws 1,");
  await page.click("#to-solve");
  const friend = await openPage(t, url + stored.link);
  for (const tab of [page, friend]) {
    await shows(tab, "Route: right, down.");
    assert.equal(await textOf(tab), "3 2\n2 0 1\n0 3 0\n");
    assert.equal(await tab.inputValue("#limit"), "7");
  }
});
