// The page's game.

import assert from "node:assert/strict";
import { test } from "node:test";
import { IS_FIREFOX, PHONE, assertAccessible, openPage, shows, startServer } from "./browser.js";

// Right and down win in two. Left first wastes a throw, and up is a dead end. Down leaves the board.
//   . . # . .
//   . . . . .
//   # . S . #
//   . . . G .
const BOARD = "#v=1&view=play&board=5x4-00100000001020100030";

async function start(t, hash, options) {
  const server = await startServer(t);
  const page = await openPage(t, server.url + hash, options);
  await shows(page, "Throws 0, best");
  return { server, page };
}

async function followHint(page) {
  const thrown = Number(/\d+/.exec(await page.textContent("#score")));
  await page.click("#hint");
  await page.click(".suggested");
  await shows(page, `Throws ${thrown + 1},`);
}

async function win(page, throws) {
  for (let thrown = 0; thrown < throws; thrown++) await followHint(page);
  await shows(page, "Perfect!");
}

test("levels climb, a double tap goes on by one, and earlier levels stay in reach", async (t) => {
  const { page } = await start(t, "#v=1&view=play");
  for (let round = 0; round < 2; round++) {
    await shows(page, "Throws 0, best 3");
    await win(page, 3);
    await page.dblclick("#next");
    await shows(page, "difficulty is 2.0 bits");
    await win(page, 4);
    assert.equal(await page.inputValue("#levels"), "2");
    await page.selectOption("#levels", "1");
    await shows(page, "Throws 3, best 3");
    await page.click("#restart");
  }
});

test("a reload keeps the level and its throws, and a link carries the board alone", async (t) => {
  const { server, page } = await start(t, "#v=1&view=play&level=4");
  const board = await page.getAttribute("#game", "aria-label");
  const link = page.url();
  await followHint(page);
  for (const address of [link, server.url]) {
    await page.goto("about:blank");
    await page.goto(address);
    await shows(page, "Throws 1, best 6");
    assert.equal(await page.inputValue("#levels"), "4");
  }
  const friend = await openPage(t, link.replace("level=4", "level=9"));
  await shows(friend, "Throws 0, best 6");
  assert.equal(await friend.getAttribute("#game", "aria-label"), board);
});

test("a swipe is a throw", { skip: IS_FIREFOX && "its driver has no moving touch" }, async (t) => {
  const { page } = await start(t, BOARD, PHONE);
  const touch = await page.context().newCDPSession(page);
  const box = await page.locator("#game").boundingBox();
  for (const [right, down] of [[80, 10], [-10, 80]]) {
    const from = { x: box.x + 100, y: box.y + 100 };
    await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [from] });
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: from.x + right, y: from.y + down }] });
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  }
  await shows(page, "Perfect!");
});

test("each throw is told in words, with a warning of a dead end or a lost best score", async (t) => {
  const { page } = await start(t, BOARD);
  assert.match(await page.getAttribute("#game", "aria-label"), /stone is at row 3, column 3.*Row 3 has blocks in column 1, 5/);
  await page.keyboard.press("ArrowDown");
  await shows(page, "would slide off the edge");
  await page.keyboard.press("ArrowUp");
  await shows(page, "Throw 1: up to row 2, column 3, breaking the block ahead. You can no longer win.");
  await page.click("#undo");
  await shows(page, "Throw 1 is taken back");
  await page.keyboard.press("ArrowLeft");
  await page.click("#hint");
  await shows(page, "The best score, 2, needs an Undo");
  await followHint(page);
  await followHint(page);
  await shows(page, "You won in 3, but 2 throws can do it");
  await page.click("#restart");
  await shows(page, "Throws 0,");
});

test("no throw is lost to a server that pauses or restarts", async (t) => {
  const { server, page } = await start(t, BOARD);
  server.child.kill("SIGSTOP");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowRight");
  await shows(page, "Waiting for the server");
  server.child.kill("SIGCONT");
  await shows(page, "Throws 2,");

  await server.kill();
  await page.keyboard.press("ArrowDown");
  await shows(page, "The server is not answering");
  await startServer(t, ["--listen", new URL(server.url).host]);
  await shows(page, "You won in 3");
  assert.equal(await page.textContent("#connection"), "");
});

test("an answer that is not the server's counts no throw", async (t) => {
  for (const body of ["<h1>Sign in to the Wi-Fi</h1>", "{}"]) {
    const { page } = await start(t, BOARD);
    await page.route("**/Hint", (route) => route.fulfill({ status: 200, body }));
    await page.keyboard.press("ArrowRight");
    await shows(page, "The server is not answering");
    assert.equal(await page.textContent("#score"), "Throws 0, best 2");
  }
});

test("a garbled address or stored state gives a clean start", async (t) => {
  const { server, page } = await start(t, "#v=1&view=play&level=%&board=2x1-22");
  assert.equal(await page.inputValue("#levels"), "1");
  const code = new URL(page.url()).hash.split("board=")[1];
  for (const garbage of ["{", "7", '[1, [null], ["either", {}], [1, "x"]]', JSON.stringify([[code, Array(9).fill("DIRECTION_UP")]])]) {
    await page.evaluate((text) => Object.keys(localStorage).forEach((key) => localStorage.setItem(key, text)), garbage);
    await page.goto("about:blank");
    await page.goto(`${server.url}#v=1&view=play`);
    await shows(page, "Throws 0, best 3");
  }
});

test("what version 1 stored still opens", async (t) => {
  const { server, page } = await start(t, BOARD);
  await page.evaluate(() => {
    localStorage.setItem("curling.v1.levels", '[[3, "3x2-201030"]]');
    localStorage.setItem("curling.v1.games", '[["3x2-201030", ["DIRECTION_RIGHT"]]]');
    localStorage.setItem("curling.v1.links", '[["either", "#v=1&view=play&level=3"]]');
  });
  await page.goto(server.url);
  await shows(page, "Throws 1, best 2");
});

test("both views are accessible and in reach on every screen", async (t) => {
  const { url } = await startServer(t);
  // The last is a desktop at 200 % zoom.
  for (const [width, height, colorScheme] of [[1280, 800, "light"], [320, 568, "dark"], [667, 375, "light"], [640, 360, "dark"]]) {
    const page = await openPage(t, url, { viewport: { width, height }, colorScheme });
    for (const [view, sign] of [["solve", "Difficulty"], ["play", "Throws 0"]]) {
      await page.click(`#to-${view}`);
      await page.locator(`#${view}`).getByText(sign).waitFor();
      await assertAccessible(page);
      assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= width);
    }
    for (const id of ["game", "DIRECTION_DOWN", "next"]) {
      const box = await page.locator(`#${id}`).boundingBox();
      assert.ok(box.y >= 0 && box.y + box.height <= height, `${id} at ${width}x${height}`);
    }
  }
});

test("in forced colours, the stone, the goal and the blocks stand out from the ice", { skip: IS_FIREFOX && "its driver cannot force colours" }, async (t) => {
  const { page } = await start(t, BOARD, { forcedColors: "active", colorScheme: "dark" });
  const paint = (selector, property) => page.locator(`#game ${selector}`).first().evaluate((shape, name) => getComputedStyle(shape)[name], property);
  const text = await page.evaluate("getComputedStyle(document.body).color");
  assert.equal(await paint(".granite", "fill"), text);
  assert.equal(await paint(".block", "fill"), text);
  assert.notEqual(await paint(".goal", "stroke"), await paint(".ice", "fill"));
});
