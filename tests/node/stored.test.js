// The drafts that earlier releases stored open whole.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { atRest, keptTexts, openPage, openWithStored, shows, startServer, textOf, winByHints } from "./browser.js";

const fixture = async (release) => JSON.parse(await readFile(new URL(`stored-${release}.json`, import.meta.url), "utf8"));

for (const release of ["0.4.0", "0.5.0", "0.6.0"]) {
  test(`the drafts of release ${release} open with their limit and their chosen board, and are moved only once`, async (t) => {
    const { url } = await startServer(t);
    const stored = await fixture(release);
    const { local = stored, shelf = [] } = stored;
    const page = await openWithStored(t, url, local, shelf);
    await page.click("#to-solve");
    await shows(page, "Board 2 of 2");
    assert.equal(await page.inputValue("#limit"), "7");
    const drafts = [...Object.keys(local).filter((key) => key.includes("draft.")).map((key) => JSON.parse(local[key])), ...shelf];
    assert.deepEqual((await keptTexts(page.context(), url)).sort(), drafts.map(({ text }) => text).sort());

    await page.bringToFront();
    await page.evaluate("window.confirm = () => true; 0");
    await page.click("#earlier summary");
    await page.waitForSelector("#forget-others[aria-disabled]");
    await page.click("#forget-others");
    assert.deepEqual(await keptTexts(page.context(), url), [await textOf(page)]);
  });
}

test("release 0.6.0's names, fullest versions, wins and games are all there", async (t) => {
  const { local, shelf } = await fixture("0.6.0");
  const page = await openWithStored(t, (await startServer(t)).url, local, shelf);
  await page.click("#earlier summary");
  await shows(page, "two.in");
  await page.getByRole("button", { name: /^5 × 2/ }).click();
  await page.click("#undo-edit");
  assert.equal(await textOf(page), "5 2\n2 0 1 1 1\n1 3 1 1 1\n");
  await page.click("#to-play");
  for (const words of [/^Level 3$/, "3 won", "Throws 1,"]) await shows(page, words);
});

test("release 0.5.0's wins and games are there, and a place that a look had moved is mended", async (t) => {
  const { local, shelf } = await fixture("0.5.0");
  const page = await openWithStored(t, (await startServer(t)).url, local, shelf);
  for (const words of [/^Level 3$/, "2 won", "Throws 1,"]) await shows(page, words);
});

test("the draft, the game and the links that release 0.3.0 wrote still open", async (t) => {
  const { url } = await startServer(t);
  const stored = await fixture("0.3.0");
  const page = await openWithStored(t, url, stored.localStorage);
  await shows(page, "Throws 1,");
  await page.click("#to-solve");
  const friend = await openPage(t, url + stored.link);
  for (const tab of [page, friend]) {
    await shows(tab, "Route: right, down.");
    assert.equal(await textOf(tab), "3 2\n2 0 1\n0 3 0\n");
    assert.equal(await tab.inputValue("#limit"), "7");
  }
  assert.equal((await keptTexts(page.context(), url)).length, 1);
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
