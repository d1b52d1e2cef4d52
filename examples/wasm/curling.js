// Loads the WebAssembly module, in a browser or in Node. Its calls block, so a game runs them in a worker.
// Without `maxThrows`, a call has no limit.

/**
 * @typedef {{ width: number, height: number, cells: string }} Board
 * @typedef {{ result: "wins" | "dead_end" | "blocked" | "off_board" | "unknown", throws: number | null,
 *   lowerBound: number }} ThrowValue
 * @typedef {{ outcome: "solved" | "no_route" | "undecided", throws: number | null, route: string | null,
 *   provenUnreachable: boolean, throwValues?: Record<"U" | "R" | "D" | "L", ThrowValue>,
 *   stops?: { row: number, column: number }[], mayHaveMoreStops?: boolean }} Solution
 * @typedef {{ memory: WebAssembly.Memory, buffer: (length: number) => number, call: () => number }} Exports
 */

/** @param {BufferSource} bytes The contents of `curling_wasm.wasm`. */
export async function load(bytes) {
  const { instance } = await WebAssembly.instantiate(bytes);
  const wasm = /** @type {Exports} */ (instance.exports);

  /** @param {number} length */
  function view(length) {
    // This may grow the memory, so it must come before `memory.buffer` is read.
    const start = wasm.buffer(length);
    return new Uint8Array(wasm.memory.buffer, start, length);
  }

  /** @param {object} request */
  function call(request) {
    const text = new TextEncoder().encode(JSON.stringify(request));
    view(text.length).set(text);
    const reply = JSON.parse(new TextDecoder().decode(view(wasm.call())));
    if (reply.error) throw new Error(reply.error);
    return reply;
  }

  return {
    /** @type {(board: Board, maxThrows?: number, options?: { explain?: boolean }) => Solution} */
    solve: (board, maxThrows, { explain = false } = {}) => call({ solve: { board, maxThrows, explain } }),
    /** @type {(board: Board, played: string, maxThrows?: number, options?: { explain?: boolean }) => Solution} */
    hint: (board, played, maxThrows, { explain = false } = {}) => call({ hint: { board, played, maxThrows, explain } }),
    /** @type {(spec: { width: number, height: number, throws: number, seed: number }) => Board & { difficulty: number }} */
    level: (spec) => call({ level: spec }),
  };
}
