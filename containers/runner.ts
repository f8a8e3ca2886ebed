import { createServer, type ServerHttp2Stream } from "node:http2";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CommandEnd,
  decodeField,
  encodeField,
  maxSessionMemory,
  type RunnerAnswer,
  type RunnerOperations,
  type RunnerStreams,
  runnerField,
  runnerWindowBytes,
  streamWindowBytes,
} from "../src/protocol/runner.ts";
import { Background } from "./background.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { DiskWatch } from "./disk-watch.ts";
import { emptyFolder, readWorkspaceFile, receiveFile, writeWorkspaceFile } from "./files.ts";
import { joinLoopback } from "./loopback.ts";
import { OutputCap } from "./output-cap.ts";
import type { Pipe } from "./pipe.ts";
import type { LocalProxy } from "./proxy.ts";

/** How an engine runs commands. The rest of the runner is the same everywhere. */
export type Shell = {
  run(script: string, options: RunOptions): Promise<CommandEnd>;
  reset(): void;
  /** Why it runs nothing in the background, if it does not. */
  noBackground?: string;
  pipe?: Pipe;
};

type RunOptions = {
  timeoutMs: number;
  stop: AbortSignal;
  print(text: string): void;
  environment?: Record<string, string>;
  /** It lasts for as long as any process that it started. */
  inBackground?: boolean;
};

/** `writable` lists every folder that commands can fill. An engine with no proxy has no egress. */
type Parts = { checkpoints: Checkpoints; shell: Shell; writable: string[]; proxy?: LocalProxy };

export type Folders = { workspace: string; attachments: string };

type Handlers = {
  [Name in keyof RunnerOperations]: (
    args: RunnerOperations[Name]["args"],
    stream: ServerHttp2Stream,
  ) => Promise<RunnerOperations[Name]["answer"]>;
};

const bodyOf = (stream: ServerHttp2Stream): Promise<string> => text(stream.iterator({ destroyOnReturn: false }));

/** Serves the hub on stdio, and exits when the hub goes away, which is how a sandbox never outlives it. */
export function serveHub({ workspace, attachments }: Folders, { checkpoints, shell, writable, proxy }: Parts): void {
  const background = new Background();
  const disk = new DiskWatch(writable);
  disk.full.addEventListener("abort", () => shell.reset());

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
    async checkout(args, stream) {
      await checkpoints.checkOut(args, stream);
      if (args.diskBytes) disk.start(args.diskBytes);
      return {};
    },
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
      background.forget();
      proxy?.close();
      disk.rest();
      emptyFolder(attachments);
      return {};
    },
    async command({ timeoutMs, secrets }, stream) {
      const stop = new AbortController();
      stream.once("close", () => stop.abort());
      // An empty write after others makes Node's HTTP/2 free their bytes before it has sent them.
      const output = new OutputCap((piece) => piece && stream.writable && stream.write(piece));
      const script = await bodyOf(stream);
      const options = { timeoutMs, stop: stop.signal, environment: { ...secrets, ...proxy?.environment } };
      const end = await withRoom(
        () => shell.run(script, { ...options, print: (piece) => output.add(piece) }),
        () => output.add("[The sandbox was at its limit of processes, so those in the background were ended.]\n"),
      );
      output.end();
      await disk.check();
      return end;
    },
    async start(args, stream) {
      if (shell.noBackground) throw new Error(shell.noBackground);
      const script = await bodyOf(stream);
      const environment = { ...args.secrets, ...proxy?.environment };
      const options = { timeoutMs: args.timeoutMs, environment, inBackground: true };
      background.start(args, (job) => withRoom(() => shell.run(script, { ...options, ...job })));
      return {};
    },
    async output(args, stream) {
      const { output, ...state } = await background.read(args);
      if (output && stream.writable) stream.write(output);
      return state;
    },
    async pipe({ command, variables, diskBytes }, stream) {
      if (!shell.pipe) throw new Error("This engine runs no programs.");
      if (diskBytes) disk.start(diskBytes);
      return shell.pipe({ command, variables: { ...proxy?.environment, ...variables } }, stream);
    },
    async forward(args) {
      await proxy?.forward(args);
      return {};
    },
  };

  async function answer(name: keyof Handlers, args: never, stream: ServerHttp2Stream): Promise<RunnerAnswer> {
    try {
      disk.full.throwIfAborted();
      const value = await handlers[name](args, stream);
      disk.full.throwIfAborted();
      return { value };
    } catch (error) {
      if (disk.full.aborted) return { spent: disk.full.reason };
      return { refusal: (error as Error).message.slice(0, 2000).toWellFormed() };
    }
  }

  const server = createServer({ maxSessionMemory, settings: { initialWindowSize: streamWindowBytes.runner } });
  server.on("session", (session) => session.setLocalWindowSize(runnerWindowBytes));
  server.on("stream", async (stream: ServerHttp2Stream, headers) => {
    // A stream fails only when the hub has stopped listening to it.
    stream.on("error", () => {});
    const name = headers[":path"]?.slice(1) as keyof Handlers | keyof RunnerStreams;
    const args = decodeField(headers[runnerField]) as never;
    if (stream.destroyed || stream.closed) return;
    stream.respond({}, { waitForTrailers: name in handlers });
    if (name === "proxy") return proxy?.open(stream);
    // An engine with no proxy has no network of its own either: its loopback is the hub's.
    if (name === "loopback") return proxy ? joinLoopback(args, stream) : stream.resume().end();
    if (name === "tunnel") return proxy?.takeTunnel(args, stream);
    const answered = await answer(name, args, stream);
    stream.once("wantTrailers", () => stream.sendTrailers({ [runnerField]: encodeField(answered) }));
    stream.resume().end();
  });

  process.stdin.once("close", () => process.exit());
  server.emit("connection", Duplex.from({ readable: process.stdin, writable: process.stdout }));
}
