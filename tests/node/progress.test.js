// A player's progress only grows, whatever is pressed, and in whichever tab.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { atRest, dice, openPage, openTab, openWithStored, shows, startServer, winByHints } from "./browser.js";

const SEEDS = Number(process.env.CURLING_WALKS ?? 2);
const STEPS = 40;

const PLAY = "#v=1&view=play";

// Right and down win in two, and left, right and down in three.
const OWN_BOARD = `${PLAY}&board=5x4-00100000001020100030`;

const mapOf = (page) => page.$$eval("#map button", (buttons) => buttons.map((button) => button.title));
const placeOf = async (page) => (await mapOf(page)).findIndex((title) => title.endsWith("your place")) + 1;
const boardOf = (page) => page.$eval("#squares", (table) => table.textContent);

/** The throws of each level's best win, as the map has them. */
async function recordsOf(page) {
  return (await mapOf(page)).map((title) => Number(/ in (\d+)/.exec(title)?.[1] ?? Infinity));
}

/** The first level after the longest run of wins, and after the later one in a tie. */
function placeAfter(wins) {
  const runs = [...wins.map(Number).join("").matchAll(/1+/g)];
  const longest = runs.findLast((run) => runs.every((other) => other[0].length <= run[0].length));
  return longest ? longest.index + longest[0].length + 1 : 1;
}

async function opens(page, name) {
  await page.getByRole("heading", { name, exact: true }).waitFor();
  await atRest(page);
}

async function choose(page, level) {
  await page.click(`#map :nth-child(${level})`);
  await opens(page, `Level ${level}`);
}

async function follow(page, hash) {
  await page.evaluate((next) => new Promise((resolve) => {
    addEventListener("hashchange", resolve, { once: true });
    if (location.hash === next) resolve();
    location.hash = next;
  }), hash);
  await atRest(page);
}

const ACTIONS = Object.entries({
  link: (page, roll) => follow(page, `${PLAY}&level=${1 + roll(6)}`),
  ownBoard: (page) => follow(page, OWN_BOARD),
  renumber: (page, roll) => follow(page, new URL(page.url()).hash.replace(/level=\d+/, `level=${1 + roll(6)}`)),
  reload: (page) => page.reload(),
  win: winByHints,
  winAgain: winByHints,
  async keys(page, roll) {
    for (let press = 0; press < 5; press++) await page.keyboard.press("wasdwasdzyhr"[roll(12)]);
  },
  restart: (page) => page.keyboard.press("r"),
  choose: (page, roll) => choose(page, 1 + roll(4)),
  next: (page) => page.keyboard.press("n"),
});

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`a random walk over two tabs makes no result worse, and the place follows from the wins, with seed ${seed}`, async (t) => {
    const roll = dice(seed);
    const first = await openPage(t, (await startServer(t)).url + PLAY);
    const tabs = [first, await openTab(first.context(), first.url())];
    let records = Array(50).fill(Infinity);
    let story = "";
    const goals = new Map();
    for (let step = 0; step < STEPS; step++) {
      const tab = roll(2);
      const page = tabs[tab];
      const [name, act] = ACTIONS[roll(ACTIONS.length)];
      story += ` ${name}@${tab}`;
      await page.bringToFront();
      await atRest(page);
      await act(page, roll);
      await atRest(page);
      const now = await recordsOf(page);
      assert.ok(records.every((record, index) => now[index] <= record), `${now} after ${story}`);
      records = now;
      const level = Number((await page.textContent("#stage")).slice("Level ".length));
      if (level && (await page.isVisible("#win"))) assert.ok(records[level - 1] <= parseInt(await page.textContent("#win-score")), story);
      assert.equal(await placeOf(page), placeAfter(records.map(Number.isFinite)), story);
      const goal = await page.$eval("#game .goal", (rings) => rings.outerHTML);
      assert.equal(goals.get(level) ?? goal, goal, story);
      goals.set(level, goal);
    }
    assert.ok(records.some(Number.isFinite), story);
    const later = await openTab(first.context(), first.url());
    await atRest(later);
    assert.deepEqual(await recordsOf(later), records);
  });
}

test("a worse win, a restart and an older tab all leave the record alone", async (t) => {
  const page = await openPage(t, (await startServer(t)).url + OWN_BOARD);
  const older = await openTab(page.context(), page.url());
  await atRest(older);
  await page.bringToFront();
  await winByHints(page);
  await older.bringToFront();
  await shows(older, "Perfect!");
  for (const key of "hrads") await older.keyboard.press(key);
  await shows(older, "You won in 3");
  await older.keyboard.press("r");
  await page.reload();
  await shows(page, "Your record here is 2 throws");
});

test("going back and on again keeps a half-played level, and its throws to redo", async (t) => {
  const page = await openPage(t, (await startServer(t)).url + PLAY);
  await opens(page, "Level 1");
  await winByHints(page);
  await choose(page, 2);
  await winByHints(page);
  await page.keyboard.press("z");
  await choose(page, 1);
  await choose(page, 2);
  assert.equal(await page.textContent("#score"), "Throws 2, par 3");
  await page.keyboard.press("y");
  await shows(page, "Perfect!");
  assert.deepEqual((await mapOf(page)).slice(0, 3), ["Level 1, perfect in 3 throws", "Level 2, perfect in 3 throws", "Level 3, your place"]);
});

test("a look at a far level and a win on a board of one's own leave the place, which follows the longest run of wins", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url + PLAY);
  await choose(page, 50);
  await opens(await openTab(page.context(), url), "Level 1");
  await page.bringToFront();
  for (const [level, next, place] of [[0, 1, 1], [2, 3, 3], [9, 10, 10], [3, 4, 4], [20, 21, 4], [10, 11, 11], [1, 4, 4]]) {
    await follow(page, level ? `${PLAY}&level=${level}` : OWN_BOARD);
    await winByHints(page);
    await page.keyboard.press("Enter");
    await opens(page, `Level ${next}`);
    assert.equal(await placeOf(page), place);
  }
});

test("another number in the address opens that level, and a strange board never becomes one", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, `${url}${PLAY}&level=2`);
  await page.waitForURL(/board=/);
  const renumbered = page.url().replace("level=2", "level=12");
  await page.goto(renumbered);
  await opens(page, "Level 12");
  const friend = await openPage(t, renumbered);
  await opens(friend, "Custom board");
  await choose(friend, 12);
  assert.equal(await boardOf(friend), await boardOf(page));
});

test("what release 0.3.0 stored opens whole, and its won games count as wins", async (t) => {
  const { url } = await startServer(t);
  const stored = JSON.parse(await readFile(new URL("played-0.3.0.json", import.meta.url), "utf8"));
  const page = await openPage(t, `${url}icon.svg`);
  await page.evaluate((pairs) => pairs.forEach(([key, value]) => localStorage.setItem(key, value)), Object.entries(stored));
  await page.goto(url);
  await opens(page, "Level 3");
  assert.equal(await page.textContent("#score"), "Throws 1, par 5");
  await shows(page, "2 perfect");
  // That release had also filed the board of level 2 as level 12.
  const marked = (await mapOf(page)).filter((title) => title.includes(",") || title === "Level 60");
  assert.deepEqual(marked, ["Level 1, perfect in 3 throws", "Level 2, perfect in 4 throws", "Level 3, half played, your place", "Level 60"]);
  await follow(page, OWN_BOARD);
  await shows(page, "Your record here is 3 throws");
});

test("a garbled address or stored state gives a clean start", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, `${url}${PLAY}&level=%&board=2x1-22`);
  await opens(page, "Level 1");
  await winByHints(page);
  for (const garbage of ["{", "-7", '[1, [null], ["either", {}], [1, "x"]]', JSON.stringify({ throws: Array(9).fill("DIRECTION_UP"), at: 9 })]) {
    const keys = await page.evaluate("Object.keys(localStorage)");
    await page.evaluate(([names, text]) => names.forEach((key) => localStorage.setItem(key, text)), [[...keys, "curling.v1.levels", "curling.v1.games"], garbage]);
    await page.goto("about:blank");
    await page.goto(url + PLAY);
    await shows(page, "Throws 0, par 3");
  }
});

test("a browser that keeps nothing says so, and the game goes on", async (t) => {
  const page = await openPage(t, (await startServer(t)).url + PLAY);
  await opens(page, "Level 1");
  await page.evaluate("Storage.prototype.setItem = () => { throw new Error(); }; 0");
  await winByHints(page);
  await shows(page, "This browser will not keep your progress");
  assert.equal((await recordsOf(page))[0], 3);
});

test("what release 0.4.0 stored opens whole, and a look at another level leads back to the place", async (t) => {
  const stored = JSON.parse(await readFile(new URL("stored-0.4.0.json", import.meta.url), "utf8"));
  const page = await openWithStored(t, (await startServer(t)).url, stored);
  await opens(page, "Level 2");
  assert.deepEqual((await mapOf(page)).slice(0, 2), ["Level 1, perfect in 3 throws", "Level 2, half played, your place"]);
  await choose(page, 1);
  await choose(page, 9);
  assert.equal(await placeOf(page), 2);
  await page.getByRole("button", { name: "To level 2" }).click();
  await opens(page, "Level 2");
});

test("a link may end in a full stop, a warning goes with the next action, and a far level leaves no tile", async (t) => {
  const page = await openPage(t, `${(await startServer(t)).url}${OWN_BOARD}.`);
  await opens(page, "Custom board");
  assert.equal(await page.textContent("#link-notice"), "");
  await follow(page, `${PLAY}&level=9999&board=3x`);
  await opens(page, "Level 9999");
  await shows(page, "cut short");
  await choose(page, 2);
  assert.deepEqual([await page.textContent("#link-notice"), (await mapOf(page)).length], ["", 50]);
});

test("a far level that is won from a link gets a tile, and the map keeps its tab stop", async (t) => {
  const page = await openPage(t, `${(await startServer(t)).url}${PLAY}&level=60`);
  await opens(page, "Level 60");
  await winByHints(page);
  assert.deepEqual((await mapOf(page)).slice(50).map((title) => title.replace(/ in .*/, "")), ["Level 60, perfect", "Level 61, your place"]);
  assert.equal(await page.textContent('#map [tabindex="0"]'), "61");
});
