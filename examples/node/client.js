// Streams boards to a curling server and prints each answer: node client.js [HOST:PORT]
// First run `npm ci --omit=dev` in this folder.

import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

/**
 * @typedef {{ width: number, height: number, cells: string }} Board
 * @typedef {{ outcome: string, throws?: number, route: string[], detail: string }} Solution
 */

const BATCH_SIZE = 250;
const MOST_FAILURES = 40; // In a row, which takes about half a minute.

// Behind a proxy, a broken connection can arrive as any of these.
const BREAKS = ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED", "INTERNAL", "UNKNOWN"];

// Notice a server that falls silent, and one that comes back. Use all of a name's addresses.
const CHANNEL_OPTIONS = {
  "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 10_000,
  "grpc.max_reconnect_backoff_ms": 1_000,
};

const SCHEMA = fileURLToPath(new URL("../../proto/curling/v1/solver.proto", import.meta.url));

const schema = protoLoader.loadSync(SCHEMA, { enums: String, defaults: true });
const service = /** @type {grpc.ServiceDefinition} */ (schema["curling.v1.SolverService"]);
const Solver = grpc.makeClientConstructor(service, "SolverService");

/**
 * 0 is ice, 1 a block, 2 the start and 3 the goal.
 * @param {string[]} rows
 * @returns {Board}
 */
function board(...rows) {
  return { width: rows[0].length, height: rows.length, cells: rows.join("") };
}

/**
 * @param {Board[]} boards
 * @returns {Generator<object>}
 */
function* batches(boards) {
  for (let first = 0; first < boards.length; first += BATCH_SIZE) {
    const batch = boards.slice(first, first + BATCH_SIZE);
    yield { batchId: first / BATCH_SIZE, boards: batch, options: { maxThrows: 10 } };
  }
}

/**
 * One solution for each board, in order, through restarts of the server.
 * @param {InstanceType<typeof Solver>} solver
 * @param {Board[]} boards
 * @returns {AsyncGenerator<Solution>}
 */
async function* solve(solver, boards) {
  for (let answered = 0, failures = 0; answered < boards.length; ) {
    const call = solver.solveBatches();
    // A server accepts a stream at once, so a proxy has sent this one to a replica that is frozen.
    const watchdog = setTimeout(() => call.cancel(), 5_000);
    call.once("metadata", () => clearTimeout(watchdog));
    // The pipe sends as fast as the server reads, while the loop below receives.
    Readable.from(batches(boards.slice(answered))).pipe(call);
    try {
      for await (const response of call) {
        answered += response.solutions.length;
        failures = 0;
        yield* response.solutions;
      }
    } catch (error) {
      const { code, details } = /** @type {grpc.ServiceError} */ (error);
      if (!BREAKS.includes(grpc.status[code]) || details.startsWith("a search failed") || ++failures === MOST_FAILURES) {
        throw error;
      }
      await sleep(Math.min(25 * 2 ** failures, 1_000) * (0.5 + Math.random() / 2));
    } finally {
      clearTimeout(watchdog);
      call.on("error", () => {}).cancel();
    }
  }
}

/**
 * @param {Solution} solution
 * @returns {string}
 */
function describe({ outcome, throws, route, detail }) {
  if (outcome === "OUTCOME_SOLVED") {
    return `${throws} ${route.map((direction) => direction["DIRECTION_".length]).join("")}`;
  }
  return outcome === "OUTCOME_NO_ROUTE" ? "-1" : `${outcome}: ${detail}`;
}

const boards = [board("20011", "00000", "00030"), board("213"), board("200"), board("31201")];
const solver = new Solver(process.argv[2] ?? "127.0.0.1:50051", grpc.credentials.createInsecure(), CHANNEL_OPTIONS);
try {
  for await (const solution of solve(solver, boards)) {
    console.log(describe(solution));
  }
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
} finally {
  solver.close();
}
