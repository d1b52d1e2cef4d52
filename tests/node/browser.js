// Starts the real server, and opens its page. CURLING_SERVER_BIN names the server's binary, and
// CURLING_BROWSER is `chromium` or `firefox`. Playwright stays at 1.64, since later ones cannot drive Firefox ESR.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after } from "node:test";
import axe from "axe-core";
import { chromium, firefox } from "playwright-core";

export const IS_FIREFOX = process.env.CURLING_BROWSER === "firefox";
export const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: !IS_FIREFOX };

const program = (name) => execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
const browser = await (IS_FIREFOX
  ? firefox.launch({ executablePath: program("firefox-esr"), channel: "moz-firefox" })
  : chromium.launch({ executablePath: program("chromium"), args: ["--disable-background-networking"] }));
after(() => browser.close());

/** The page's address is taken from the log, as a person would take it. */
export async function startServer(t, args = ["--listen", "127.0.0.1:0"]) {
  const child = spawn(process.env.CURLING_SERVER_BIN, args);
  t.after(() => child.kill("SIGKILL"));
  for await (const line of createInterface(child.stderr)) {
    const [url] = /http:\/\/\S+\//.exec(line) ?? [];
    if (url) return { child, url, kill: () => child.kill("SIGKILL") && once(child, "exit") };
  }
  throw new Error("the server logged no page");
}

/** Any uncaught error, breach of the security policy or outside request fails the test. */
export async function openPage(t, url, options = {}) {
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  context.on("request", (request) => [new URL(url).origin, "data:"].some((start) => request.url().startsWith(start)) || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return openTab(context, url);
}

/** The page reads its drafts before it shows a view, so a visit or a reload of this tab waits for that too. */
export async function openTab(context, url) {
  const page = await context.newPage();
  for (const name of ["goto", "reload"]) {
    const load = page[name].bind(page);
    page[name] = (...details) => load(...details).then(() => page.waitForFunction(() => !document.querySelector("#solve[hidden] + #play[hidden]")));
  }
  await page.goto(url);
  return page;
}

/** Puts text on the real clipboard, and pastes it where `selector` has the focus. */
export async function paste(page, text, selector = "#text") {
  await page.bringToFront();
  await page.evaluate((copied) => {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", copied);
      event.preventDefault();
    };
    addEventListener("copy", fill, { once: true });
  }, text);
  await page.focus(selector);
  await page.keyboard.press("Control+c");
  await page.keyboard.press("Control+v");
}

/** Types over a field's value with real keys, and leaves the field. */
export async function retype(page, selector, value) {
  await page.press(selector, "Control+a");
  await page.keyboard.type(String(value));
  await page.keyboard.press("Tab");
}

/** Where the middle of one of the editor's squares is on the screen. */
export async function squareAt(page, row, column) {
  await page.locator("#editor").scrollIntoViewIfNeeded();
  return page.locator("#editor").evaluate((svg, [x, y]) => {
    const point = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());
    return [point.x, point.y];
  }, [column + 0.5, row + 0.5]);
}

/** Waits until the solver has read its text, and answered the board that it shows. */
export function settled(page) {
  return page.locator("#answer").filter({ hasText: /^[^…]+$/ }).waitFor();
}

export function shows(page, text) {
  return page.getByText(text).filter({ visible: true }).first().waitFor();
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()");
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target)}`), []);
}

/** Gives a function that rolls a whole number below its argument. */
export function dice(seed) {
  let state = seed * 7919;
  return (sides) => (state = (state * 48271) % 2147483647) % sides;
}

/** Waits until the game has opened, and has given any hint. */
export function atRest(page) {
  return page.waitForFunction(() => document.getElementById("score").textContent && !/…/.test(document.getElementById("told").textContent));
}

/** Does what the hints say, until the game is won. */
export async function winByHints(page) {
  while (await page.isHidden("#win")) {
    const score = await page.textContent("#score");
    await page.keyboard.press("h");
    await page.click(".suggested");
    await page.waitForFunction((old) => parseInt(document.getElementById("score").textContent.slice(7)) !== parseInt(old.slice(7)), score);
  }
}

/** Gives a function that sends a real touch event, with a point for each finger. Only Chromium's driver can. */
export async function touchScreen(page) {
  const session = await page.context().newCDPSession(page);
  return (type, ...points) => session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
}

/** Puts what an earlier release stored into the browser, before the page is first opened. */
export async function openWithStored(t, url, stored, shelf = []) {
  const page = await openPage(t, `${url}icon.svg`);
  await page.evaluate((pairs) => pairs.forEach(([key, value]) => localStorage.setItem(key, value)), Object.entries(stored));
  await page.evaluate((drafts) => drafts.length && new Promise((resolve) => {
    const opening = indexedDB.open("curling.v1");
    opening.onupgradeneeded = () => {
      const store = opening.result.createObjectStore("drafts", { keyPath: "id" });
      drafts.forEach((draft) => store.put(draft));
    };
    opening.onsuccess = resolve;
  }), shelf);
  await page.goto(url);
  return page;
}

export const textOf = (page) => page.inputValue("#text");

/** The ids of the rows in the list of drafts, which this opens. */
export async function draftRows(page) {
  if (await page.isHidden("#forget-others")) await page.click("#earlier summary");
  await page.waitForSelector("#forget-others[aria-disabled]");
  return page.$$eval("#drafts li", (rows) => rows.map((row) => row.dataset.id));
}

/** The texts that a new tab can open, the latest first. */
export async function keptTexts(context, url) {
  const page = await openTab(context, `${url}#v=1&view=solve`);
  const texts = [];
  for (const id of await draftRows(page)) {
    await page.click(`[data-id="${id}"] .open`);
    texts.push(await textOf(page));
  }
  await page.close();
  return texts;
}
