import { createServer, type ServerHttp2Stream } from "node:http2";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CommandEnd,
  decodeField,
  encodeField,
  type RunnerAnswer,
  type RunnerOperations,
  runnerField,
  runnerWindowBytes,
} from "../src/protocol/runner.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { emptyFolder, readWorkspaceFile, receiveFile, writeWorkspaceFile } from "./files.ts";
import { OutputCap } from "./output-cap.ts";

/** How an engine runs commands. The rest of the runner is the same everywhere. */
export type Shell = {
  run(
    script: string,
    options: { timeoutMs: number; stop: AbortSignal; print(text: string): void },
  ): Promise<CommandEnd>;
  reset(): void;
};

export type Folders = { workspace: string; attachments: string };

type Handlers = {
  [Name in keyof RunnerOperations]: (
    args: RunnerOperations[Name]["args"],
    stream: ServerHttp2Stream,
  ) => Promise<RunnerOperations[Name]["answer"]>;
};

/** Serves the hub on stdio, and exits when the hub goes away, which is how a sandbox never outlives it. */
export function serveHub({ workspace, attachments }: Folders, checkpoints: Checkpoints, shell: Shell): void {
  /** Background processes may use up the limit, and then not even the command that would end them can start. */
  async function withRoom<T>(work: () => Promise<T>, onCleared?: () => void): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      shell.reset();
      onCleared?.();
      await sleep(200);
      return work();
    }
  }

  const handlers: Handlers = {
    checkout: (args, stream) => checkpoints.checkOut(args, stream).then(() => ({})),
    checkpoint: (args, stream) => withRoom(() => checkpoints.save(args, stream)),
    read: ({ path }, stream) => readWorkspaceFile(workspace, path, stream).then(() => ({})),
    async write({ path }, stream) {
      await writeWorkspaceFile(workspace, path, stream);
      checkpoints.noteWrite(path);
      return {};
    },
    attach: ({ path }, stream) => receiveFile(attachments, path, stream).then(() => ({})),
    async reset() {
      shell.reset();
      emptyFolder(attachments);
      return {};
    },
    async command({ timeoutMs }, stream) {
      const stop = new AbortController();
      stream.once("close", () => stop.abort());
      // An empty write after others makes Node's HTTP/2 free their bytes before it has sent them.
      const output = new OutputCap((piece) => piece && stream.writable && stream.write(piece));
      const script = await text(stream.iterator({ destroyOnReturn: false }));
      const end = await withRoom(
        () => shell.run(script, { timeoutMs, stop: stop.signal, print: (piece) => output.add(piece) }),
        () => output.add("[The sandbox was at its limit of processes, so those in the background were ended.]\n"),
      );
      output.end();
      return end;
    },
  };

  const server = createServer({ settings: { initialWindowSize: runnerWindowBytes } });
  server.on("session", (session) => session.setLocalWindowSize(runnerWindowBytes));
  server.on("stream", async (stream: ServerHttp2Stream, headers) => {
    // A stream fails only when the hub has stopped listening to it.
    stream.on("error", () => {});
    stream.respond({}, { waitForTrailers: true });
    const handler = handlers[headers[":path"]?.slice(1) as keyof Handlers];
    const answer: RunnerAnswer = await handler(decodeField(headers[runnerField]) as never, stream).then(
      (value) => ({ value }),
      (error: Error) => ({ refusal: error.message.slice(0, 2000).toWellFormed() }),
    );
    stream.once("wantTrailers", () => stream.sendTrailers({ [runnerField]: encodeField(answer) }));
    stream.resume().end();
  });

  process.stdin.once("close", () => process.exit());
  server.emit("connection", Duplex.from({ readable: process.stdin, writable: process.stdout }));
}
