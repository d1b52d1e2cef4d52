// Calls a server through connect-node: connect.js MODE SCHEMA URL
// SCHEMA is the schema as a descriptor set. A call that fails when it should not ends the program.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcTransport } from "@connectrpc/connect-node";

const [mode, schema, baseUrl] = process.argv.slice(2);
const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(schema)));
const service = registry.getService("curling.v1.SolverService");
const board = { width: 3, height: 2, cells: "201030" };

const modes = {
  // The server wants the token "secret". Each good call follows a refusal, from the same pool.
  async refusals() {
    const client = createClient(service, createConnectTransport({ baseUrl, httpVersion: "1.1" }));
    const headers = { authorization: "Bearer secret" };
    for (let round = 0; round < 10; round++) {
      await assert.rejects(client.solveBatch({ boards: Array(4000).fill(board) }), { code: Code.Unauthenticated });
      assert.equal((await client.solve({ board }, { headers })).solution.throws, 2);
    }
  },

  async stream() {
    const client = createClient(service, createConnectTransport({ baseUrl, httpVersion: "2" }));
    const batches = async function* () {
      yield { boards: [board] };
    };
    const namesTheCause = (error) => /HTTP 415/.test(error.message) && /needs gRPC/.test(error.metadata.get("grpc-message"));
    await assert.rejects(client.solveBatches(batches())[Symbol.asyncIterator]().next(), namesTheCause);
  },

  // This is far more calls than nginx allows a connection by default.
  async many() {
    const client = createClient(service, createGrpcTransport({ baseUrl }));
    const callOften = async () => {
      for (let round = 0; round < 200; round++) {
        assert.equal((await client.solve({ board })).solution.throws, 2);
      }
    };
    await Promise.all(Array.from({ length: 16 }, callOften));
  },
};

await modes[mode]();
process.exit();
