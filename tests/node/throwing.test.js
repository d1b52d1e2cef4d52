// The page makes each throw itself, at once, and by the server's rules.

import assert from "node:assert/strict";
import { test } from "node:test";
import { dice, openPage, openTab, startServer } from "./browser.js";

const SEEDS = Number(process.env.CURLING_WALKS ?? 2);
const KEYS = { w: "DIRECTION_UP", d: "DIRECTION_RIGHT", s: "DIRECTION_DOWN", a: "DIRECTION_LEFT" };

function randomBoard(roll, width, height) {
  const cells = Array.from({ length: width * height - 2 }, () => Number(roll(5) < 2));
  for (const cell of [2, 3]) cells.splice(roll(cells.length + 1), 0, cell);
  return { width, height, cells: cells.join("") };
}

async function checkRoute(url, board, route) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ board, route }) };
  const { verdict, steps = [] } = await (await fetch(`${url}curling.v1.SolverService/CheckRoute`, request)).json();
  const whole = (square) => ({ row: 0, column: 0, ...square });
  return { verdict, steps: steps.map(({ stop, broken }) => ({ stop: whole(stop), ...(broken && { broken: whole(broken) }) })) };
}

test("the page's rules give the steps and the faults of CheckRoute", async (t) => {
  const { url } = await startServer(t);
  const page = await openPage(t, url);
  const roll = dice(62);
  const games = [];
  const expected = [];
  const play = async (board, route) => {
    games.push([board, route]);
    expected.push(await checkRoute(url, board, route));
    return expected.at(-1).verdict;
  };
  for (let round = 0; round < 150; round++) {
    const board = randomBoard(roll, 1 + roll(9), 2 + roll(8));
    for (let tries = 0, route = []; tries < 12; tries++) {
      const longer = [...route, Object.values(KEYS)[roll(4)]];
      if (["VERDICT_ENDS_SHORT", "VERDICT_WINS"].includes(await play(board, longer))) route = longer;
    }
  }
  const longRoute = [...Array(62).fill(KEYS.d), ...Array(3).fill(KEYS.s)];
  await play({ width: 64, height: 6, cells: `20${"1".repeat(62)}${"0".repeat(64)}${"1".repeat(255)}3` }, longRoute);

  const found = await page.evaluate(async (all) => {
    const { replay } = await import("./rules.js");
    return all.map(([board, route]) => replay(board, route));
  }, games);
  const faults = { VERDICT_BLOCKED: /block touches/, VERDICT_OFF_BOARD: /off the edge/, VERDICT_OVER_LIMIT: /at most 64/ };
  for (const [index, { verdict, steps }] of expected.entries()) {
    assert.deepEqual(found[index].steps, steps, JSON.stringify(games[index]));
    assert.match(found[index].fault ?? "", faults[verdict] ?? /^$/, JSON.stringify(games[index]));
  }
  assert.equal(new Set(expected.map(({ verdict }) => verdict)).size, 6);
});

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`fast presses and reloads in two tabs end where a plain model does, whatever the server does, with seed ${seed}`, async (t) => {
    const roll = dice(seed);
    const server = await startServer(t);
    const referee = await startServer(t);
    const board = { width: 9, height: 7, cells: "001000000100103100000100000000000011001000000001110001211000100" };
    const first = await openPage(t, `${server.url}#v=1&view=play&board=9x7-${board.cells}`);
    await first.context().route("**/curling.v1.*/*", (route) => setTimeout(() => route.continue().catch(() => {}), 1500));
    const tabs = [first, await openTab(first.context(), first.url())];
    let throws = [];
    let made = 0;
    let most = 0;
    let story = "";
    for (let burst = 0; burst < 24; burst++) {
      // The last third is played with no server, and so with no reload.
      if (burst === 16) await server.kill();
      const keys = Array.from({ length: 1 + roll(8) }, () => "wasdwasdwasdwasdzzyyhr"[roll(22)]);
      for (const key of keys) {
        const route = [...throws.slice(0, made), KEYS[key]];
        if (key in KEYS && (await checkRoute(referee.url, board, route)).steps.length > made) [throws, made] = [route, made + 1];
        made = { z: Math.max(made - 1, 0), y: Math.min(made + 1, throws.length), r: 0 }[key] ?? made;
      }
      most = Math.max(most, made);
      const tab = roll(2);
      story += ` ${keys.join("")}@${tab}`;
      await tabs[tab].bringToFront();
      await tabs[tab].waitForFunction(() => document.getElementById("score").textContent);
      for (const key of keys) await tabs[tab].keyboard.press(key);
      assert.match(await tabs[tab].textContent("#score"), new RegExp(`^Throws ${made}\\b`), story);
      if (burst < 15 && roll(4) === 0) await tabs[tab].reload();
      const { row, column } = (await checkRoute(referee.url, board, throws.slice(0, made))).steps.at(-1)?.stop ?? { row: 6, column: 0 };
      const state = [`Throws ${made}`, `translate(${column}px, ${row}px)`, String(made === throws.length)].join();
      for (const page of tabs) {
        await page.waitForFunction((wanted) => {
          const part = (selector) => document.querySelector(selector);
          return [part("#score").textContent.split(",")[0], part("#game .stone")?.style.transform, part("#redo").getAttribute("aria-disabled")].join() === wanted;
        }, state, { polling: 20 });
      }
    }
    assert.ok(most >= 3, story);
  });
}
