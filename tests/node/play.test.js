// The page's game.

import assert from "node:assert/strict";
import { test } from "node:test";
import { IS_FIREFOX, PHONE, assertAccessible, atRest, openPage, shows, startServer, touchScreen, winByHints } from "./browser.js";

// Right and down win in two. Left first wastes a throw, and up is a dead end. Down leaves the board.
//   . . # . .
//   . . . . .
//   # . S . #
//   . . . G .
const BOARD = "#v=1&view=play&board=5x4-00100000001020100030";

async function start(t, hash, options) {
  const server = await startServer(t);
  const page = await openPage(t, server.url + hash, options);
  await shows(page, "Throws 0, par");
  return { server, page };
}

async function press(page, keys) {
  for (const key of keys) await page.keyboard.press(key);
}

const squares = (page) => page.getByRole("cell").allTextContents();

test("the levels climb to the top, and the next one is ready before it is wanted", async (t) => {
  const { server, page } = await start(t, "#v=1&view=play");
  await winByHints(page);
  await page.waitForFunction(() => localStorage.getItem("curling.v1.level.2"));
  server.child.kill("SIGSTOP");
  await page.dblclick("#next");
  await shows(page, /^Level 2$/);
  server.child.kill("SIGCONT");

  const climb = [];
  for (const level of [10, 20, 30, 40, 50]) {
    await page.getByRole("button", { name: `Level ${level}` }).click();
    await page.getByRole("heading", { name: `Level ${level}` }).waitFor();
    climb.push([(await squares(page)).length, await page.textContent("#score")]);
  }
  assert.deepEqual(climb, [[49, 7], [64, 12], [81, 17], [121, 22], [144, 27]].map(([size, best]) => [size, `Throws 0, par ${best}`]));
  await shows(page, "This is the top");
  await press(page, ["ArrowUp", "ArrowLeft", "ArrowDown", "ArrowRight"]);
  await shows(page, /Throws [1-4],/);
  assert.equal(await page.textContent("#stage"), "Level 50");
  await winByHints(page);
  await shows(page, "You have reached the top!");
});

test("Share copies a link that gives a friend the level, and none of the throws", async (t) => {
  const { page } = await start(t, "#v=1&view=play&level=4");
  const board = await squares(page);
  await winByHints(page);
  await page.evaluate(() => (navigator.clipboard.writeText = async (text) => (window.copied = text)));
  await page.click("#share");
  await shows(page, "is copied");
  const friend = await openPage(t, await page.evaluate("copied"));
  await shows(friend, "Throws 0, par 4");
  assert.equal(await friend.textContent("#stage"), "Level 4");
  assert.deepEqual(await squares(friend), board);
});

test("a swipe is a throw, even if it starts beside the board", { skip: IS_FIREFOX && "its driver has no moving touch" }, async (t) => {
  const { page } = await start(t, BOARD, PHONE);
  const touch = await page.context().newCDPSession(page);
  const box = await page.locator("#game").boundingBox();
  const swipes = [[box.x - 6, box.y + 100, 80, 10], [100, box.y + box.height + 20, 0, -80], [box.x + 100, box.y + 100, -10, 80]];
  for (const [x, y, right, down] of swipes) {
    await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: x + right, y: y + down }] });
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    if (down < -50) await shows(page, "You cannot throw up");
  }
  await shows(page, "Perfect!");
  assert.equal(await page.evaluate("scrollY"), 0);
});

test("every action has a key, and each is told in words", async (t) => {
  const { page } = await start(t, BOARD);
  const news = (text) => page.locator("#news").filter({ hasText: text }).waitFor();
  await news(/Custom board. The stone is at row 3, column 3. The goal is at row 4, column 4.*Slide the stone to the rings/);
  await press(page, "s");
  await news("would slide off the edge");
  await press(page, "w");
  await news(/Throw 1: up to row 2, column 3, breaking the block ahead.\s+You can no longer win/);
  assert.deepEqual((await squares(page)).flatMap((name, index) => (name === "ice" ? [] : `${index} ${name}`)), ["7 the stone", "10 a block", "14 a block", "18 the goal"]);
  await press(page, "z");
  await news(/The stone is at row 3, column 3.*Throw 1 is taken back/);
  await press(page, "y");
  await news(/The stone is at row 2, column 3.*Throw 1 is made again/);
  await press(page, "rah");
  await news("Hint: right. That wins in 3. For par, 2, undo 1 throw.");
  await press(page, "ds");
  await news("You won in 3 throws, but par is 2");
  await press(page, "n");
  await shows(page, /^Level 1$/);
});

test("in a lost position, Hint says how far to undo", async (t) => {
  const { page } = await start(t, "#v=1&view=play&board=5x2-1102000030");
  await press(page, "aah");
  await shows(page, "Hint: undo 2 throws.");
  assert.equal(await page.getAttribute(".suggested", "id"), "undo");
});

test("the stone moves only along rows and columns, and nothing moves under reduced motion", async (t) => {
  // Firefox's driver cannot ask for reduced motion.
  for (const reducedMotion of IS_FIREFOX ? ["no-preference"] : ["no-preference", "reduce"]) {
    const { page } = await start(t, BOARD, { reducedMotion });
    await page.evaluate(() => {
      const animate = Element.prototype.animate;
      window.moved = new Set();
      Element.prototype.animate = function (...details) {
        window.moved.add(this.classList[0]);
        return animate.apply(this, details);
      };
      window.places = [];
      const watch = () => {
        const { e, f } = new DOMMatrix(getComputedStyle(document.querySelector("#game .stone")).transform);
        window.places.push([e, f]);
        requestAnimationFrame(watch);
      };
      watch();
    });
    await press(page, "sads");
    await shows(page, "You won in 3");
    await press(page, "r");
    await page.waitForFunction(() => document.getAnimations().length === 0);
    assert.deepEqual(await page.evaluate("places.filter((place) => !place.some(Number.isInteger))"), []);
    assert.deepEqual(await page.evaluate("[...moved].sort()"), reducedMotion === "reduce" ? [] : ["ripple", "shard", "stone"]);
  }
});

test("with the server down or frozen, a level is played and won, and one line off the board says that hints are away", async (t) => {
  for (const signal of ["SIGKILL", "SIGSTOP"]) {
    const { server, page } = await start(t, BOARD, PHONE);
    server.child.kill(signal);
    await press(page, "wzah");
    await shows(page, "Hints are away");
    const [board, line] = await Promise.all(["#game", "#away"].map((part) => page.locator(part).boundingBox()));
    assert.ok(line.y >= board.y + board.height && line.height < 20 && (await page.isHidden("#connection")));
    await press(page, "ds");
    assert.equal(await page.textContent("#ending"), "You won in 3 throws, but par is 2.");
    if (signal === "SIGSTOP") server.child.kill("SIGCONT");
    else await startServer(t, ["--listen", new URL(server.url).host]);
    await shows(page, "Throw 1, left, was the mistake.");
    assert.equal(await page.textContent("#away"), "");
  }
});

test("a late reply about another position is dropped", async (t) => {
  const { page } = await start(t, BOARD);
  const held = [];
  await page.route("**/Hint", (route) => (held.length ? route.continue() : held.push(route)));
  await Promise.all([page.waitForRequest("**/Hint"), press(page, "wh")]);
  await press(page, "zh");
  await shows(page, "Hint: right.");
  // The browser may have given that request up by now.
  await Promise.allSettled([page.waitForResponse("**/Hint", { timeout: 500 }), held[0].continue()]);
  await press(page, "h");
  assert.deepEqual([await page.textContent("#told"), await page.textContent("#ending")], ["Hint: right.", ""]);
});

test("after a win Enter goes on, whatever was clicked before", async (t) => {
  for (const control of ["#to-play", "#undo", "#restart", "#share"]) {
    const { page } = await start(t, "#v=1&view=play");
    await page.evaluate(() => void (navigator.clipboard.writeText = async () => {}));
    await page.click(control, { force: true });
    await atRest(page);
    for (let throws = 1; throws <= 3; throws++) {
      await press(page, "h");
      await page.keyboard.press((await page.getAttribute(".suggested", "aria-keyshortcuts")).split(" ")[0]);
      await shows(page, `Throws ${throws},`);
    }
    await press(page, ["Enter"]);
    await shows(page, /^Level 2$/);
  }
});

test("a level that cannot be made leaves the last one under its own name, and says so plainly", async (t) => {
  const { url } = await startServer(t, ["--listen", "127.0.0.1:0", "--time-limit", "10ms"]);
  const page = await openPage(t, url + BOARD);
  await atRest(page);
  await page.getByRole("button", { name: "Level 50" }).click();
  await shows(page, /^The server could not open level 50. Try again, or choose another level.$/);
  assert.equal(await page.textContent("#stage"), "Custom board");
});

test("an answer that is not the server's is no hint", async (t) => {
  for (const [status, body] of [[200, "<h1>Sign in to the Wi-Fi</h1>"], [200, "{}"], [403, "Forbidden"]]) {
    const { page } = await start(t, BOARD);
    await page.route("**/Hint", (route) => route.fulfill({ status, body }));
    await press(page, "dh");
    await shows(page, "Hints are away");
    assert.equal(await page.locator(".suggested").count(), 0);
  }
});

test("both views are accessible and in reach on every screen", async (t) => {
  const { url } = await startServer(t);
  // The last is a desktop at 200 % zoom.
  for (const [width, height, colorScheme] of [[1280, 800, "light"], [360, 640, "dark"], [320, 454, "light"], [568, 260, "light"], [640, 360, "dark"]]) {
    const page = await openPage(t, url, { viewport: { width, height }, colorScheme });
    for (const [view, sign] of [["solve", "Route:"], ["play", "Throws 0"]]) {
      await page.click(`#to-${view}`);
      await page.locator(`#${view}`).getByText(sign).waitFor();
      await assertAccessible(page);
      assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= width);
    }
    const boxes = () => page.$$eval("#game, .table button", (parts) => parts.map((part) => part.getBoundingClientRect().toJSON()));
    const before = await boxes();
    for (const { top, bottom, left, right } of before) assert.ok(top >= 0 && bottom <= height && left >= 0 && right <= width, `${width}x${height}`);
    assert.ok(await page.$eval("#news", (news) => news.scrollHeight <= news.clientHeight), `the rules at ${width}x${height}`);
    await winByHints(page);
    await assertAccessible(page);
    // Firefox's driver scrolls to whatever it clicks.
    await page.evaluate("scrollTo(0, 0)");
    assert.deepEqual(await boxes(), before);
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

test("a tap straight after a fast swipe counts", { skip: IS_FIREFOX && "its driver has no moving touch" }, async (t) => {
  const { page } = await start(t, BOARD, PHONE);
  const touch = await touchScreen(page);
  const board = await page.locator("#game").boundingBox();
  const down = await page.locator("#DIRECTION_DOWN").boundingBox();
  await page.evaluate(() => addEventListener("touchmove", (event) => (window.isKeptFromBrowser = event.defaultPrevented)));
  await touch("touchStart", [board.x + 10, board.y + 50]);
  for (const right of [60, 120, 180]) await touch("touchMove", [board.x + right, board.y + 50]);
  await touch("touchEnd");
  await page.touchscreen.tap(down.x + 10, down.y + 10);
  await shows(page, "Perfect!");
  assert.equal(await page.evaluate("isKeptFromBrowser"), true);
});

test("a hint and a mistake are drawn on the board, and a won game offers what comes next", async (t) => {
  const { page } = await start(t, BOARD);
  assert.equal(await page.title(), "Custom board – Play – Curling");
  await press(page, "h");
  await page.locator("#game .arrow.hint").waitFor({ state: "attached" });
  await press(page, "aw");
  await shows(page, "You cannot throw up");
  await press(page, "ds");
  await shows(page, "Throw 1, left, was the mistake.");
  assert.match(await page.getAttribute("#game .arrow.mistake", "transform"), /translate\(2.5 2.5\) rotate\(180\)/);
  await page.reload();
  await shows(page, "Play again?");
  await press(page, "w");
  await shows(page, "Play again, or go on.");
  await page.getByRole("button", { name: "Play again" }).click();
  // These are the keys W, R, D and S of a Russian keyboard.
  const pressRussian = (key, code) => page.locator("#stage").dispatchEvent("keydown", { key, code, bubbles: true });
  await pressRussian("ц", "KeyW");
  await shows(page, "You can no longer win. Throw 1, up, was the mistake.");
  for (const [key, code] of [["к", "KeyR"], ["в", "KeyD"], ["ы", "KeyS"]]) await pressRussian(key, code);
  await shows(page, "Perfect!");
  await page.press("#stage", "Enter");
  await shows(page, /^Level 1$/);
  assert.equal(await page.title(), "Level 1 – Play – Curling");
});

test("the map is one tab stop, whose arrow keys move among the levels", async (t) => {
  const { page } = await start(t, BOARD, PHONE);
  await page.click("#to-map");
  await press(page, ["ArrowRight", "ArrowDown", "ArrowUp", "a"]);
  assert.equal(await page.evaluate("document.activeElement.textContent"), "2");
  assert.equal(await page.locator('#map [tabindex="0"]').count(), 1);
  assert.equal(await page.textContent("#score"), "Throws 0, par 2");
  const tile = await page.locator("#map button").first().boundingBox();
  assert.ok(tile.width >= 44 && tile.height >= 44);
  await press(page, ["Escape", "a"]);
  await shows(page, "Throws 1,");
  assert.equal(await page.evaluate("scrollY"), 0);
});

test("without a clipboard, the Share box closes with Escape and with its button", async (t) => {
  const { page } = await start(t, BOARD);
  await page.evaluate(() => void (navigator.clipboard.writeText = () => Promise.reject(new Error())));
  for (const close of [() => page.keyboard.press("Escape"), () => page.getByRole("button", { name: "Close" }).click()]) {
    await page.click("#share");
    await shows(page, "Copy this");
    await assertAccessible(page);
    await close();
    assert.deepEqual([await page.textContent("#shared"), await page.evaluate("document.activeElement.id")], ["", "share"]);
  }
});

test("a first visit on a phone shows a large board and a line of rules, and neither large text nor an outage hides a control", async (t) => {
  const { server, page } = await start(t, "#v=1&view=play", PHONE);
  await page.setViewportSize({ width: 375, height: 553 });
  await shows(page, "It stops at a block, and breaks it.");
  assert.ok((await page.locator("#game").boundingBox()).width >= 280);
  await page.setViewportSize({ width: 320, height: 640 });
  await page.evaluate(() => (document.documentElement.style.fontSize = "200%"));
  await server.kill();
  await press(page, "wasd");
  await shows(page, "Hints are away");
  const boxes = await page.$$eval("nav a, #stage, #score, .table button, #news", (parts) => parts.map((part) => part.getBoundingClientRect().toJSON()));
  const overlap = (one, other) => Math.min(one.right, other.right) - Math.max(one.left, other.left) > 1 && Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) > 1;
  for (const box of boxes) assert.ok(box.right <= 320 && boxes.every((other) => other === box || !overlap(box, other)), JSON.stringify(box));
});

test("a double click or a held Enter on the map opens that level, and no other", async (t) => {
  const { page } = await start(t, "#v=1&view=play", { viewport: { width: 1280, height: 800 } });
  await winByHints(page);
  // Once the first click has scrolled back, the pointer is over the row above.
  await page.evaluate("scrollTo(0, 49)");
  const tile = await page.locator("#map :nth-child(13)").boundingBox();
  await page.mouse.dblclick(tile.x + 20, tile.y + 20, { delay: 60 });
  await shows(page, "Throws 0, par");
  assert.deepEqual([await page.textContent("#stage"), await page.locator("#map :focus").count()], ["Level 13", 0]);
  await page.focus("#map :nth-child(1)");
  await page.keyboard.down("Enter");
  await shows(page, "Play again?");
  for (let repeat = 0; repeat < 3; repeat++) await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  assert.equal(await page.textContent("#stage"), "Level 1");
});

test("Solve and back, and Back from another level, return to the game that was open, and Share forgets the old link", async (t) => {
  const { page } = await start(t, "#v=1&view=play&level=4");
  await page.evaluate(() => void (navigator.clipboard.writeText = () => Promise.reject(new Error())));
  await page.click("#share");
  await shows(page, "Copy this");
  await page.click("#map :nth-child(2)");
  await shows(page, /^Level 2$/);
  assert.equal(await page.textContent("#shared"), "");
  await page.evaluate("history.back()");
  await shows(page, /^Level 4$/);
  await page.click("#to-solve");
  await shows(page, "Route:");
  await page.reload();
  await page.click("#to-play");
  await shows(page, /^Level 4$/);
});

test("a throw that is refused again is announced again", async (t) => {
  const { page } = await start(t, BOARD);
  const told = [];
  for (const key of "sss") told.push(await page.keyboard.press(key).then(() => page.textContent("#told")));
  assert.ok(told[0] !== told[1] && told[1] !== told[2] && told.every((words) => words.startsWith("You cannot throw down")));
});

test("long news moves no button on a small phone, upright or on its side", async (t) => {
  for (const [width, height] of [[320, 454], [568, 260]]) {
    const { page } = await start(t, BOARD, { ...PHONE, viewport: { width, height } });
    const boxes = () => page.$$eval(".table button", (parts) => parts.map((part) => part.getBoundingClientRect().toJSON()));
    const before = await boxes();
    await page.$eval("#told", (told) => (told.textContent = "Some long news. ".repeat(14)));
    assert.deepEqual(await boxes(), before);
    assert.ok(await page.$eval("#news", (news) => news.scrollHeight <= news.clientHeight));
  }
});
