// Plays the page in Chromium, against the real server: CURLING_SERVER_BIN=... npm test

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { test } from "node:test";
import { chromium } from "playwright-core";

const TYPES = { "/index.html": "text/html", "/game.js": "text/javascript", "/style.css": "text/css" };

async function start(t) {
  const pages = createServer(async (request, response) => {
    const path = new URL(request.url, "http://page").pathname;
    if (!(path in TYPES)) return response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": TYPES[path] }).end(await readFile(new URL(`.${path}`, import.meta.url)));
  });
  await once(pages.listen(0, "127.0.0.1"), "listening");
  t.after(() => pages.close());
  const origin = `http://127.0.0.1:${pages.address().port}`;

  const server = spawn(process.env.CURLING_SERVER_BIN, ["--listen", "127.0.0.1:0", "--cors-origin", origin]);
  t.after(() => server.kill());
  const [address] = String(await once(server.stderr, "data")).match(/127\.0\.0\.1:\d+/);

  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 320, height: 640 } });
  await page.goto(`${origin}/index.html?server=http://${address}&level=4`);
  return { page, server };
}

test("a level is played to its end on a phone, and a server that is away is named", { timeout: 120_000 }, async (t) => {
  const { page, server } = await start(t);
  const shows = (text) => page.getByText(text).waitFor();
  const hinted = async () => {
    await page.click("#hint");
    return page.locator(".suggested").getAttribute("id");
  };
  await shows("Throws 0, best 6");
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= 320"));
  const blocks = await page.locator(".block").count();

  await page.click(`#${await hinted()}`);
  await shows("Throws 1,");
  assert.equal(await page.locator(".block").count(), blocks - 1);
  await page.click("#undo");
  await shows("Throws 0,");
  assert.equal(await page.locator(".block").count(), blocks);

  for (let thrown = 1; thrown <= 6; thrown++) {
    const way = await hinted();
    await page.keyboard.press(`Arrow${way[0]}${way.slice(1).toLowerCase()}`);
    await shows(`Throws ${thrown},`);
  }
  await shows("Perfect!");
  const [stone, goal] = await Promise.all(["#stone", ".goal"].map((part) => page.locator(part).boundingBox()));
  assert.ok(Math.hypot(stone.x - goal.x, stone.y - goal.y) < 2);

  await page.click("#next");
  await shows("Throws 0, best 7");
  server.kill("SIGKILL");
  await once(server, "exit");
  await page.click("#UP");
  await shows("is away");
});
