// Makes one request with Node's own HTTP/2 client, and prints the response's headers and body.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import { parseArgs } from "node:util";

const options = { method: { type: "string" }, data: { type: "string" }, header: { type: "string", multiple: true } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const url = new URL(positionals[0]);
const headers = Object.fromEntries(values.header.map((header) => header.split(": ")));
const stream = connect(url.origin).request({ ...headers, ":method": values.method, ":path": url.pathname });

function print(received) {
  for (const [name, value] of Object.entries(received)) {
    console.log(`${name}: ${value}`);
  }
}
stream.on("headers", print).on("response", print);

if (headers.expect) {
  await once(stream, "continue");
}
// Like many programs, this one sends the whole request before it reads.
if (values.data) {
  await new Promise((resolve) => stream.end(readFileSync(values.data), resolve));
}
const body = Buffer.concat(await stream.toArray());
process.stdout.write(body, () => process.exit());
