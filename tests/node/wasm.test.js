// Compares the WebAssembly example, which CURLING_WASM names, with the native command CURLING_BIN.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { load } from "../../examples/wasm/curling.js";

const wasm = await load(readFileSync(process.env.CURLING_WASM));

function curling(args, input) {
  return execFileSync(process.env.CURLING_BIN, args.split(" "), { input, encoding: "utf8", maxBuffer: 1 << 26 });
}

function records(args, input) {
  return curling(`${args} --format json`, input).trim().split("\n").map((line) => JSON.parse(line));
}

const answer = ({ outcome, throws, route, proven_unreachable }) => ({ outcome, throws, route, provenUnreachable: proven_unreachable });

test("answers and routes equal the native ones, at every size of kernel", () => {
  for (const size of ["5x4", "12x12", "20x20", "32x32", "64x64"]) {
    const file = curling(`gen --count 200 --size ${size}`);
    const boards = records("play", file).map(({ board }) => board);
    const expected = records("solve --max-throws 25", file).map(answer);
    assert.equal(expected.length, 200);
    assert.deepEqual(boards.map((board) => wasm.solve(board, 25)), expected);
  }
});

test("levels and hints equal the native ones", () => {
  for (const level of records("level --count 12 --size 9x7 --throws 3..25")) {
    const { width, height, cells, throws, seed, route, difficulty } = level;
    const board = wasm.level({ width, height, throws, seed });
    assert.deepEqual(board, { width, height, cells, difficulty });
    const played = route.slice(0, 2);
    const [{ hint }] = records(`play --hint --route ${played}`, JSON.stringify(level));
    assert.deepEqual(wasm.hint(board, played), answer(hint));
    assert.equal(wasm.solve(board).throws, throws);
  }
});

test("a hint proves the dead ends that the native one does, even with no throw left", () => {
  const file = curling("gen --count 400 --size 6x6 --density 0.4");
  const games = records("play --hint --max-throws 1", file);
  const proofs = (games) => games.filter((game) => game.proven_unreachable).length;
  assert.ok(proofs(games.map((game) => game.hint)) > proofs(records("solve --max-throws 1", file)));
  for (const { board, hint } of games) assert.deepEqual(wasm.hint(board, "", 1), answer(hint));
  const lost = wasm.hint({ width: 3, height: 3, cells: "201000003" }, "R", 1);
  assert.deepEqual([lost.outcome, lost.provenUnreachable], ["no_route", true]);
});

test("explanations equal the table's", () => {
  const table = readFileSync(new URL("../boards/explained.jsonl", import.meta.url), "utf8").trim().split("\n");
  const short = ({ throwValues }) => [..."URDL"].map((letter) => throwValues[letter].throws ?? throwValues[letter].result);
  for (const { values, stops, ...board } of table.map((line) => JSON.parse(line))) {
    const solution = wasm.solve(board, 10, { explain: true });
    assert.deepEqual(short(solution), values);
    assert.deepEqual(short(wasm.hint(board, "", 10, { explain: true })), values);
    assert.deepEqual(solution.stops?.map(({ row, column }) => [row, column]) ?? null, stops);
  }
});

test("bad input is an error, and the module goes on", () => {
  const board = { width: 3, height: 2, cells: "201030" };
  assert.throws(() => wasm.solve({ ...board, cells: "201000" }), /no goal/);
  assert.throws(() => wasm.solve(board, 65), /1 to 64/);
  assert.throws(() => wasm.hint(board, "L"), /not legal/);
  assert.throws(() => wasm.level({ width: 2, height: 2, throws: 9, seed: 1 }), /squares/);
  assert.equal(wasm.solve(board).route, "RD");
});
