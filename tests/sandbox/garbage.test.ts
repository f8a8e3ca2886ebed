import { createServer, type ServerHttp2Stream } from "node:http2";
import { Duplex, PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { defaultEgress } from "../../src/protocol/egress.ts";
import { encodeField, runnerField } from "../../src/protocol/runner.ts";
import { Egress } from "../../src/sandbox/egress.ts";
import { Sandbox, SandboxLost } from "../../src/sandbox/sandbox.ts";

type Misbehaviour = (stream: ServerHttp2Stream, stdout: PassThrough) => unknown;

const answers = (stream: ServerHttp2Stream, answer: string) =>
  stream.once("wantTrailers", () => stream.sendTrailers({ [runnerField]: answer })).end();

/** A runner that starts soundly, and meets every later request in the given way. */
async function startBroken(misbehave: Misbehaviour) {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const joined = (readable, writable) => Duplex.from({ readable, writable }).on("error", () => {});
  const runner = createServer().on("stream", (stream: ServerHttp2Stream, headers) => {
    stream.on("error", () => {}).resume();
    stream.respond({}, { waitForTrailers: true });
    if (headers[":path"] === "/reset") answers(stream, encodeField({ value: {} }));
    else misbehave(stream, stdout);
  });
  runner.emit("connection", joined(stdin, stdout));
  const made = { isRemoved: false };
  const launch = async () => ({
    channel: joined(stdout, stdin),
    errors: () => "",
    remove: async () => void Object.assign(made, { isRemoved: true }),
  });
  const sandbox = await Sandbox.start({ launch }, { id: "1", signal: new AbortController().signal, onProgress() {} });
  return { sandbox, wasRemoved: () => sandbox.gone.then(() => made.isRemoved) };
}

test.for<[string, Misbehaviour]>([
  ["bytes that are no frame", (_, stdout) => stdout.write("garbage\n".repeat(100))],
  ["an answer that is not JSON", (stream) => answers(stream, "%7B%")],
  ["an answer of the wrong shape", (stream) => answers(stream, encodeField({ value: { exitCode: "0" } }))],
  ["more output than it may", (stream) => stream.write(Buffer.alloc(11 * 2 ** 20))],
])("a runner that sends %s is disconnected and removed", async ([, misbehave]) => {
  const { sandbox, wasRemoved } = await startBroken(misbehave);
  await expect(sandbox.call("command", { timeoutMs: 1000 }, { body: "true" })).rejects.toBeInstanceOf(SandboxLost);
  expect(await wasRemoved()).toBe(true);
});

test.for([
  ["nonsense", "nonsense\n"],
  ["a line without end", "1".repeat(1000)],
])("a runner that asks its proxy for %s is disconnected, and nothing is dialled", async ([, asked]) => {
  const { sandbox, wasRemoved } = await startBroken((stream) => stream.write(asked));
  const dialled = [];
  new Egress(sandbox, { allowPrivate: [], dial: (_, target) => dialled.push(target) }, async () => defaultEgress);
  expect([await wasRemoved(), dialled]).toEqual([true, []]);
});
