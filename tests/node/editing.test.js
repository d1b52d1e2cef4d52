// Only what is meant as drawing changes a board.

import assert from "node:assert/strict";
import { test } from "node:test";
import { IS_FIREFOX, PHONE, openPage, paste, shows, squareAt, startServer, touchScreen } from "./browser.js";

const BOARD = "5 4\n2 0 1 0 0\n0 3 0 0 0\n0 0 0 0 0\n0 0 0 0 0\n";
const NEEDS_TOUCH = { skip: IS_FIREFOX && "its driver has no moving touch" };

async function start(t, options) {
  const page = await openPage(t, (await startServer(t)).url, options);
  await paste(page, BOARD);
  await shows(page, "Route: right, down.");
  return page;
}

test("a touch screen only looks until a tool is picked, and a pinch never draws", NEEDS_TOUCH, async (t) => {
  const page = await start(t, PHONE);
  const touch = await touchScreen(page);
  await page.touchscreen.tap(...(await squareAt(page, 3, 0)));
  await shows(page, "To draw, first pick");
  await page.evaluate("scrollTo(0, 0)");
  const [x, y] = await squareAt(page, 3, 0);
  await touch("touchStart", [x, y]);
  for (const up of [20, 60, 100]) await touch("touchMove", [x, y - up]);
  await touch("touchCancel");
  await page.waitForFunction("scrollY > 0");
  assert.equal(await page.inputValue("#text"), BOARD);

  await page.getByLabel("Block or ice").click();
  const [first, second, third] = [await squareAt(page, 3, 0), await squareAt(page, 3, 1), await squareAt(page, 3, 3)];
  await touch("touchStart", first);
  await touch("touchMove", second);
  await touch("touchStart", second, third);
  await touch("touchEnd");
  assert.equal(await page.inputValue("#text"), BOARD);
  assert.equal(await page.locator("#editor .block").count(), 1);

  await touch("touchStart", first);
  await touch("touchMove", third);
  await touch("touchEnd");
  await page.waitForFunction(() => document.getElementById("text").value.endsWith("1 1 1 1 0\n"));
});

test("a click that leaves a size field resizes, and paints nothing", async (t) => {
  for (const tool of ["Block or ice", "Goal"]) {
    const page = await start(t);
    await page.getByLabel(tool, { exact: true }).click();
    await page.press("#width", "Control+a");
    await page.keyboard.type("7");
    const [x, y] = await squareAt(page, 3, 3);
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + 2, y - 2);
    await page.mouse.up();
    assert.equal(await page.inputValue("#text"), "7 4\n2 0 1 0 0 0 0\n0 3 0 0 0 0 0\n0 0 0 0 0 0 0\n0 0 0 0 0 0 0\n");
  }
});

test("a notice is on screen and above the board, wherever the page is scrolled to", async (t) => {
  const page = await start(t, PHONE);
  await page.locator("#open-file").scrollIntoViewIfNeeded();
  await page.setInputFiles("#file", { name: "empty.txt", mimeType: "text/plain", buffer: Buffer.alloc(0) });
  await shows(page, "This file is empty");
  for (const top of [100, 2000]) {
    const isOnTop = await page.$eval("#notice", (notice, scrolled) => {
      scrollTo(0, scrolled);
      notice.style.pointerEvents = "auto";
      const { x, y, width, height } = notice.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === notice;
    }, top);
    assert.ok(isOnTop);
  }
});
