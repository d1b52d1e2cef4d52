// The page's solver.

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { PHONE, assertAccessible, openPage, shows, startServer } from "./browser.js";

const read = (path) => readFile(new URL(path, import.meta.url), "utf8");

async function start(t, options, args) {
  const { url } = await startServer(t, args);
  return openPage(t, url, options);
}

test("a pasted file is answered, and a route is stepped through and watched", async (t) => {
  const page = await start(t);
  await page.fill("#text", await read("../../examples/boards.txt"));
  await page.getByText("Board 3 of 3: 10 throws").waitFor({ state: "attached" });
  await shows(page, "Route: right, right, down. Difficulty 0.0 bits.");
  await page.click("#forward");
  await shows(page, "Throw 1: right to row 1, column 3");
  assert.equal(await page.locator("#editor .broken").count(), 1);
  await page.click("#watch");
  await shows(page, "Throw 3: down to the goal");
  await page.selectOption("#boards", { index: 1 });
  await page.locator("#answer").getByText("No route").waitFor();

  await page.selectOption("#boards", { index: 2 });
  await page.fill("#limit", "9");
  await page.locator("#answer").getByText("No route within 9 throws").waitFor();
  await page.click("#raise");
  await page.click("#play-it");
  await shows(page, "Throws 0, best 10");
});

test("a board is drawn by touch and by keyboard, at any size, and copied out", async (t) => {
  const page = await start(t, { ...PHONE, permissions: ["clipboard-read", "clipboard-write"] });
  const resize = async (width, height) => {
    await page.fill("#width", String(width));
    await page.fill("#height", String(height));
    await page.keyboard.press("Tab");
  };
  await page.fill("#text", "2 1 23");
  await shows(page, "Route: right.");
  await resize(3, 2);
  await page.tap("#editor", { position: { x: 200, y: 40 } });
  await page.getByLabel("Goal", { exact: true }).check();
  await page.focus("#editor");
  for (const key of ["ArrowDown", "ArrowLeft", "Space"]) await page.keyboard.press(key);
  await shows(page, "Route: right, down.");
  await page.click("#copy");
  await shows(page, "Copied");
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), "3 2\n2 0 1\n0 3 0\n0 0\n");

  await resize(64, 64);
  await page.reload();
  await shows(page, "Route: right, down.");
  assert.equal(await page.inputValue("#height"), "64");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
  await resize(1, 2);
  await shows(page, "Route: down.");
});

test("bad text is named by its place and stays text, and an undecided board says so", async (t) => {
  const page = await start(t, {}, ["--listen", "127.0.0.1:0", "--time-limit", "50ms"]);
  await page.fill("#text", "2 1\n2 3\n2 1\n2 <img/src=x>");
  await shows(page, "Line 4: `<img/src=x>` is not a cell");
  await shows(page, "Route: right.");
  await page.fill("#text", "2 1 22");
  await shows(page, /second start.*row 1, column 2/);
  await page.fill("#limit", "64");
  await page.fill("#text", await read("../boards/endless.txt"));
  await shows(page, "The server's time ran out");
});

test("a server with a token asks for it", async (t) => {
  const folder = await mkdtemp(`${tmpdir()}/curling-`);
  t.after(() => rm(folder, { recursive: true }));
  await writeFile(`${folder}/token`, "secret");
  const page = await start(t, {}, ["--listen", "127.0.0.1:0", "--token-file", `${folder}/token`]);
  for (const [question, token] of [["needs a token", "wrong"], ["did not accept", " secret "]]) {
    await shows(page, question);
    await assertAccessible(page);
    await page.fill("#token", token);
    await page.keyboard.press("Enter");
  }
  await shows(page, "Route:");
  await page.reload();
  await shows(page, "Route:");
});
