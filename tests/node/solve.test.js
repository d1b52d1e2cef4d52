// The page's solver.

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { IS_FIREFOX, PHONE, assertAccessible, openPage, paste, retype, settled, shows, squareAt, startServer } from "./browser.js";

const read = (path) => readFile(new URL(path, import.meta.url), "utf8");

async function start(t, options, args) {
  const { url } = await startServer(t, args);
  return openPage(t, url, options);
}

/** Reads the real clipboard, by a paste that the page does not get. */
async function clipboard(page) {
  await page.evaluate(() => {
    const keep = (event) => {
      window.pasted = event.clipboardData.getData("text/plain");
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    addEventListener("paste", keep, { once: true, capture: true });
  });
  await page.press("#text", "Control+v");
  return page.evaluate("window.pasted");
}

test("a pasted file is answered, and a route is stepped through and watched", async (t) => {
  const page = await start(t);
  await paste(page, await read("../../examples/boards.txt"));
  await shows(page, "Board 3: 10 throws");
  await shows(page, "Route: right, right, down. Difficulty 0.0 bits.");
  await page.click("#forward");
  await shows(page, "Throw 1: right to row 1, column 3");
  assert.equal(await page.locator("#editor .broken").count(), 1);
  await page.click("#watch");
  await shows(page, "Throw 3: down to the goal");
  await page.getByLabel("Board 2:").check();
  await page.locator("#answer").getByText("No route").waitFor();

  await page.getByLabel("Board 3:").check();
  await page.fill("#limit", "9");
  await page.locator("#answer").getByText("No route within 9 throws").waitFor();
  assert.doesNotMatch(await page.textContent("#remark"), /judge/);
  await shows(page, "It needs 10 throws.");
  await page.click("#play-it");
  await shows(page, "Throws 0, par 10");
});

test("a board is drawn by touch and by keyboard, at any size, and copied out", async (t) => {
  const page = await start(t, PHONE);
  const resize = async (width, height) => {
    await retype(page, "#width", width);
    await retype(page, "#height", height);
  };
  await page.fill("#text", "2 1 23");
  await shows(page, "Route: right.");
  await resize(3, 2);
  await page.getByLabel("Block or ice").click();
  // Firefox's driver cannot tap.
  const square = await squareAt(page, 0, 2);
  await (IS_FIREFOX ? page.mouse.click(...square) : page.touchscreen.tap(...square));
  await page.getByLabel("Goal", { exact: true }).check();
  await page.focus("#editor");
  for (const key of ["ArrowDown", "ArrowLeft", "Space"]) await page.keyboard.press(key);
  await shows(page, "Route: right, down.");
  await page.click("#copy");
  await shows(page, "Copied");
  assert.equal(await clipboard(page), "3 2\n2 0 1\n0 3 0\n0 0\n");

  await resize(64, 64);
  await page.reload();
  await shows(page, "Route: right, down.");
  assert.equal(await page.inputValue("#height"), "64");
  assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= PHONE.viewport.width);
  await resize(1, 2);
  await shows(page, "Route: down.");
});

test("bad text is named by its place and stays text, and an undecided board says so", async (t) => {
  const page = await start(t, {}, ["--listen", "127.0.0.1:0", "--time-limit", "50ms"]);
  await page.fill("#text", "2 1\n2 3\n2 1\n2 <img/src=x>");
  await shows(page, "`<img/src=x>` is not a cell");
  await shows(page, "Route: right.");
  await page.fill("#text", "2 1 22");
  await shows(page, /second start.*row 1, column 2/);
  assert.deepEqual([await page.inputValue("#width"), await page.isDisabled("#height")], ["", true]);
  await page.fill("#text", await read("../boards/endless.txt"));
  await page.fill("#limit", "64");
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

test("a file is opened or dropped, and its answers are copied or saved as judge output", async (t) => {
  const page = await start(t);
  const text = "2 1\r\n2 3\r\n2 1\r\n2 2\r\n3 1\r\n2 1 3\r\n0 0\r\n";
  await page.setInputFiles("#file", { name: "in.txt", mimeType: "text/plain", buffer: Buffer.from(`\ufeff${text}`, "utf16le") });
  await shows(page, "Board 3: No route");
  await page.click("#copy-answers");
  await shows(page, "Copied");
  assert.equal(await clipboard(page), "1\ninvalid\n-1\n");
  await page.getByLabel("Board 2: invalid").check();
  assert.equal(await page.isVisible("#watch"), false);
  await assertAccessible(page);

  await page.evaluate(() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["3 2 201 030"], "in.txt"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  });
  await shows(page, "Board 1: 2 throws");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save-answers")]);
  assert.equal(await readFile(await download.path(), "utf8"), "2\n");
});

test("easy answers do not wait for a hard board", async (t) => {
  const page = await start(t, {}, ["--listen", "127.0.0.1:0", "--time-limit", "60s"]);
  const hard = await read("../boards/endless.txt");
  await paste(page, `${hard.repeat(4)}2 1\n2 3\n`);
  await page.fill("#limit", "64");
  await shows(page, "Board 5: 1 throw");
  assert.equal(await page.getByLabel("Board 1: …").count(), 1);
  assert.equal(await page.getAttribute("#copy-answers", "aria-disabled"), "true");
});

test("a mistake leads to its line, and the page says how much it did not read", async (t) => {
  const page = await start(t);
  await paste(page, "2 1\n2 3\n2 1\n2 x\n2 1\n3 2\n");
  await shows(page, "The last 3 lines were not read.");
  await page.getByRole("button", { name: "Line 4" }).click();
  assert.equal(await page.$eval("#text", (field) => field.value.slice(field.selectionStart, field.selectionEnd)), "2 x");
});

test("a big board fits, a drag paints it, and on a desktop the tools stay put", async (t) => {
  for (const options of [{}, PHONE]) {
    const page = await start(t, options);
    const toolsAt = () => page.$$eval("#clear, #copy", (tools) => tools.map((tool) => Math.round(tool.getBoundingClientRect().top + scrollY)));
    await settled(page);
    await page.getByLabel("Block or ice").click();
    const before = await toolsAt();
    await page.fill("#text", `64 64\n2${"0".repeat(4094)}3`);
    await page.locator("#answer").getByText("No route").waitFor();
    if (options !== PHONE) assert.deepEqual(await toolsAt(), before);
    await page.mouse.move(...(await squareAt(page, 63, 0)));
    await page.mouse.down();
    await page.mouse.move(...(await squareAt(page, 63, 9)));
    await page.mouse.up();
    assert.equal(await page.locator("#editor .block").count(), 10);
    const box = await page.locator("#editor").boundingBox();
    const screen = page.viewportSize();
    assert.ok(box.x >= 0 && box.x + box.width <= screen.width && box.y > -1 && box.y + box.height <= screen.height, JSON.stringify(box));
    await page.keyboard.press("Control+z");
    await page.locator("#editor .block").first().waitFor({ state: "detached" });
    await page.locator("#stepper").evaluate((stepper) => stepper.scrollIntoView(false));
    assert.ok((await page.locator("#editor").boundingBox()).y >= 0, "the board stays in view beside its stepper");
  }
});

test("a link's limit counts, and a cut link says so", async (t) => {
  const page = await start(t);
  const link = page.url().replace(/#.*/, "") + "#v=1&view=solve";
  await page.goto(`${link}&board=3x2-201030`);
  await shows(page, "Route: right, down.");
  await page.goto(`${link}&limit=1&board=3x2-201030`);
  await page.locator("#answer").getByText("No route within 1 throw").waitFor();
  await page.goto(`${link}&board=3x2-2010`);
  await shows(page, "This link is cut short");
});

test("a proxy's refusal is reported, and not tried again", async (t) => {
  const page = await start(t);
  await settled(page);
  await page.route("**/ReadBoards", (route) => route.fulfill({ status: 403, body: "<h1>Forbidden</h1>" }));
  await page.fill("#text", "2 1 23");
  await shows(page, "HTTP status 403");
  assert.equal(await page.textContent("#connection"), "");
});

test("quick edits change the address only now and then, and it ends up right", async (t) => {
  const page = await start(t);
  await page.fill("#text", "3 1 023");
  await shows(page, "Route: right.");
  const changes = await page.evaluate(() => {
    let count = 0;
    const began = performance.now();
    const replace = history.replaceState.bind(history);
    history.replaceState = (...args) => replace(...args, count++);
    for (let edit = 0; edit < 151; edit++) document.getElementById("editor").dispatchEvent(new KeyboardEvent("keydown", { key: " " }));
    return count - (performance.now() - began) / 400;
  });
  assert.ok(changes <= 1);
  await page.waitForFunction(() => location.hash.endsWith("3x1-123"));
});

test("a board with no route says why, and looking further at it changes nothing else", async (t) => {
  const page = await start(t);
  await paste(page, "3 1 213\n13 1 2011111111113\n6 3 100102 000000 003000\n");
  await shows(page, "The stone cannot move");
  await page.getByLabel("Board 2:").check();
  await shows(page, "It needs 11 throws.");
  await page.getByRole("button", { name: "Watch 11 throws" }).click();
  await shows(page, "Throw 1: right");
  assert.equal(await page.evaluate("document.activeElement.id"), "watch");
  await page.click("#copy-answers");
  await shows(page, "Copied");
  assert.equal(await clipboard(page), "-1\n-1\n-1\n");
  assert.equal(await page.inputValue("#limit"), "");

  await page.getByLabel("Board 3:").check();
  await shows(page, "The stone can never reach the goal.");
  const dots = () => page.$$eval("#editor .possible", (all) => all.map((dot) => Math.floor(dot.cx.baseVal.value)));
  assert.deepEqual(await dots(), [1, 4]);
  await page.mouse.click(...(await squareAt(page, 0, 3)));
  await page.waitForFunction(() => document.querySelectorAll("#editor .possible").length === 1);
  assert.deepEqual(await dots(), [1]);
  await assertAccessible(page);
});

test("a level has no limit, which its link says and the next file does not inherit", async (t) => {
  const page = await start(t);
  await paste(page, JSON.stringify({ width: 42, height: 1, cells: `20${"1".repeat(39)}3`, throws: 40 }));
  await shows(page, /^40 throws$/);
  assert.deepEqual([await page.inputValue("#limit"), await page.getAttribute("#limit", "placeholder")], ["", "none"]);
  assert.equal(await page.textContent("#route"), "→".repeat(40));
  await page.waitForURL(/limit=64/);
  const friend = await openPage(t, page.url());
  await shows(friend, /^40 throws$/);
  for (const tab of [page, friend]) {
    await paste(tab, "13 1 2011111111113", "#verdict");
    await shows(tab, "Board 1: No route within 10 throws");
  }
});

test("files in gzip, with tabs, empty or too long are each taken for what they are", async (t) => {
  const page = await start(t);
  const open = (name, buffer) => page.setInputFiles("#file", { name, mimeType: "text/plain", buffer: Buffer.from(buffer) });
  const canCopy = async () => (await page.getAttribute("#copy-answers", "aria-disabled")) === "false";
  await open("empty.txt", "");
  await shows(page, "This file is empty");
  await shows(page, "An example");
  assert.deepEqual([await page.locator("#answers input").count(), await canCopy()], [0, false]);
  await open("bomb.gz", gzipSync(Buffer.alloc(100 << 20, " ")));
  await shows(page, "over 4 MB");
  await open("cut.gz", gzipSync("3 2 201 030").subarray(0, 15));
  await shows(page, "Expand it first");
  await page.click("#new-board");
  await open("two-parts.gz", Buffer.concat([gzipSync("2 1 23\n"), gzipSync("2 1 23\n")]));
  await shows(page, /Expand it first|Board 2: 1 throw/);
  await open("in.txt.gz", gzipSync("3 2 201 030"));
  await shows(page, "Board 1: 2 throws");

  await page.route("**/ReadBoards", () => {});
  await open("waiting.txt", "2 1 23");
  await shows(page, "Reading…");
  assert.equal(await page.locator("#answers input").count(), 0);
  await page.unrouteAll();

  await open("many.txt", "2 1 23\n".repeat(4097));
  await shows(page, "Board 4096: 1 throw");
  assert.equal(await canCopy(), false);
  await page.click("#copy-answers", { force: true });
  await shows(page, "would not be whole");

  const row = (first) => `${[...first.padEnd(64, "0")].join("\t")}\n`;
  await open("tabs.txt", `64\t64\n${row("23")}${row("").repeat(63)}`.repeat(400));
  await shows(page, /^Board 1 of 400$/);
  await shows(page, "Board 400: 1 throw");
  assert.equal(await canCopy(), true);
});

test("a remedy names no flag", async (t) => {
  const page = await start(t);
  await paste(page, "3 3\n2 0 0\n0\n0 0 3\n");
  await shows(page, "mend the row");
  assert.doesNotMatch(await page.textContent("#problems"), /--/);
});

test("on a desktop, the board, its answer, the list and the text are in view together", async (t) => {
  const page = await start(t, { viewport: { width: 1280, height: 720 } });
  await paste(page, "3 2 201 030\n".repeat(100));
  // The key wraps round to the last answer. For a click, Firefox's driver would first scroll the whole page.
  await page.getByLabel("Board 1: 2 throws").press("ArrowUp");
  await shows(page, "Board 100 of 100");
  const boxes = await page.$$eval("#editor, #verdict, #answers, #copy-answers, #text, #limit", (all) => all.map((part) => part.getBoundingClientRect().toJSON()));
  for (const { top, bottom } of boxes) assert.ok(top >= 0 && bottom <= 720);
});

test("drawing changes only a judge file's board or plain JSON in place, and makes a new draft of any other", async (t) => {
  const page = await start(t);
  const json = (cells, more = "") => `{"width":3,"height":1,"cells":"${cells}"${more}}`;
  const apart = "3 1\n1 2 3\n";
  for (const [before, after, limit] of [
    [`${json("023")}\n${json("203")}`, `${json("123")}\n${json("203")}`, ""],
    ["Title\n3 1 023\n2 1 23\n", "Title\n3 1\n1 2 3\n2 1 23\n", ""],
    [json("0,2,3"), apart, "64"],
    [json("023", ',"throws":1,"max_throws":5'), apart, "5"],
    ["width,height,cells,Throws\n3,1,023,1\n", apart, "64"],
    ["width height cells\n3 1 023\n", apart, "64"],
    ["3 1 023 2 1 23", apart, ""],
  ]) {
    await paste(page, before, "#verdict");
    await shows(page, "Route: right.");
    await page.mouse.click(...(await squareAt(page, 0, 0)));
    assert.deepEqual([await page.inputValue("#text"), await page.inputValue("#limit")], [after, limit]);
    assert.equal((await page.textContent("#notice")).includes("new draft"), after === apart);
    await page.click("#undo-edit");
    assert.equal(await page.inputValue("#text"), before);
  }
});

test("a drawn or linked board of width 2 with an empty last row gets no warning", async (t) => {
  const page = await start(t);
  await paste(page, "2 2\n2 3\n0 1\n");
  await shows(page, "Route: right.");
  await page.click("#clear");
  for (const visit of [() => page.reload(), () => page.goto(page.url().replace(/#.*/, "#v=1&view=solve&board=2x3-320000"))]) {
    await visit();
    await shows(page, "Route:");
    await settled(page);
    assert.equal(await page.textContent("#problems"), "");
  }
});

test("a click on a block that the throws shown have broken brings it back into view", async (t) => {
  const page = await start(t);
  await paste(page, "3 2 201 030");
  await page.click("#stepper:not(.absent) #forward");
  await page.mouse.click(...(await squareAt(page, 0, 2)));
  assert.deepEqual([await page.inputValue("#text"), await page.locator("#editor .block").count()], ["3 2 201 030", 1]);
});

test("Save says when its answers are for another limit than ten", async (t) => {
  const page = await start(t);
  const level = '{"width":2,"height":1,"cells":"23"}';
  for (const [text, words] of [["2 1 23", "Saved."], [level, "Saved, for a limit of 64."], [`2 1 23\n${level}`, "Saved, for each board's own limit."]]) {
    await paste(page, text, "#verdict");
    await page.click('#save-answers[aria-disabled="false"]');
    assert.equal(await page.textContent("#copied-answers"), words);
  }
});

test("on the narrowest phone, Watch holds its words and a flat board pins no blank space", async (t) => {
  const page = await start(t, { ...PHONE, viewport: { width: 320, height: 640 } });
  await paste(page, "13 1 2011111111113");
  await shows(page, "Watch 11 throws");
  assert.ok(await page.$eval("#watch", (button) => button.scrollWidth <= button.clientWidth));
  const [board, rink] = await Promise.all(["#editor", ".rink"].map((part) => page.locator(part).boundingBox()));
  assert.ok(rink.height < board.height + 12);
});

test("the notice that there is no board yet goes once the text is read", async (t) => {
  const page = await start(t);
  const held = new Promise((resolve) => page.route("**/ReadBoards", resolve, { times: 1 }));
  await paste(page, "2 1 23");
  await page.click("#clear");
  await shows(page, "There is no board to draw on");
  await (await held).continue();
  await shows(page, "Route: right.");
  assert.equal(await page.textContent("#notice"), "");
});

test("a storm of changes of draft stays far below Safari's cap on changes of address", async (t) => {
  const page = await start(t);
  for (const text of ["2 1 23", "2 1 32"]) await paste(page, text, "#verdict");
  await settled(page);
  await page.evaluate(() => {
    const replace = history.replaceState.bind(history);
    window.times = [];
    history.replaceState = (...args) => replace(...args, window.times.push(performance.now()));
  });
  for (let round = 0; round < 30; round++) {
    for (const button of ["#undo-edit", "#redo-edit"]) await page.click(button).then(() => settled(page));
  }
  await page.waitForURL(/2x1-32$/);
  const times = await page.evaluate("times");
  assert.ok(times.length <= 7 + (times.at(-1) - times[0]) / 400, String(times));
});

const isInView = (page, item, frame) => page.$eval(item, (element, selector) => {
  const [inner, outer] = [element, document.querySelector(selector)].map((part) => part.getBoundingClientRect());
  return inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
}, frame);

test("the lists follow the current throw and the chosen board", async (t) => {
  const page = await start(t, PHONE);
  await paste(page, `${"2 1 23\n".repeat(60)}${JSON.stringify({ width: 64, height: 1, cells: `20${"1".repeat(61)}3` })}`);
  await page.getByLabel("Board 61: 62 throws").check();
  await page.reload();
  await shows(page, "Board 61: 62 throws");
  assert.ok(await isInView(page, "#answers :checked", "#answers"));
  await page.locator("#stepper:not(.absent)").waitFor();
  await page.press("#step", "End");
  assert.ok(await isInView(page, '#route :nth-child(62)[aria-current="true"]', "#verdict"));
});

test("on a small phone the board is in view with the tools, and upright so is its answer", async (t) => {
  for (const [width, height, parts] of [[375, 553, "#editor, #answer, #tools"], [553, 300, "#editor, #tools"]]) {
    const page = await start(t, { ...PHONE, viewport: { width, height } });
    await settled(page);
    await page.$eval("#tools", (tools) => tools.scrollIntoView(false));
    const covered = await page.$$eval(parts, (all) => all.filter((part) => {
      const { left, right, top, bottom } = part.getBoundingClientRect();
      return [top + 2, bottom - 2].some((y) => !part.contains(document.elementFromPoint((left + right) / 2, y)));
    }).map((part) => part.id));
    assert.deepEqual(covered, [], `${width}x${height}`);
  }
});
