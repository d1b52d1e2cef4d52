// The page's solver.

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { readBoards } from "../../server/src/page/judge.js";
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
  await shows(page, "Line 4: “<img/src=x>” is not a square");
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

test("judge text reads as people save it", () => {
  const clean = "3 2\n2 0 1\n0 3 0\n2 1\n3 2\n0 0\n";
  const boards = [{ width: 3, height: 2, cells: "201030" }, { width: 2, height: 1, cells: "32" }];
  for (const text of [
    clean,
    `\ufeffSample Input\r\n\r\n${clean.replaceAll("\n", "\r\n")}Sample Output\n2\n1`,
    clean.replaceAll("\n", "\r").replace("0 0\r", "\x1a"),
    clean.replaceAll(" ", ";").replaceAll("\n", ";;\n"),
    clean.replaceAll(" ", "\u00a0").replaceAll("3", "３"),
    clean.replace(/\d/g, "$&.0"),
    clean.replaceAll("\n", " "),
    "3 2\n201\n030\n# next\n2 1 32",
    "3 2\n2 0 1 0 3 0\n2 1\n32",
  ]) {
    assert.deepEqual(readBoards(text), { boards, problem: "" }, text);
  }
  for (const [text, problem] of [
    ["2 3\n2 0 1\n0 3 0", /^Line 2: this row has 3 squares, but line 1 gives a width of 2/],
    ["3 2\n2 0 1", /^Line 1: the text ends after 1 of/],
    ["\n65 1", /^Line 2: expected a width and a height/],
    ["3 2 201", /^Line 1: .* needs 6 squares/],
    ["hello", /^Line 1: a board starts with/],
    ["2 1 23\n".repeat(1001), /^Line 1001: /],
  ]) {
    assert.match(readBoards(text).problem, problem);
  }
});
