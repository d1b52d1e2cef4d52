// Starts the real server, and opens its page in Chromium. CURLING_SERVER_BIN names the server's binary.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking"],
});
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
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export function shows(page, text) {
  return page.getByText(text).filter({ visible: true }).first().waitFor();
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()");
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target)}`), []);
}
