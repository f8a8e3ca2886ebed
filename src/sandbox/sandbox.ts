import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import type { Readable } from "node:stream";
import { z } from "zod";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import {
  decodeField,
  encodeField,
  maxSessionMemory,
  type RunnerOperations,
  type RunnerStreams,
  runnerField,
  runnerWindowBytes,
  streamWindowBytes,
} from "../protocol/runner.ts";
import { watchChannel } from "./channel.ts";
import type { Engine, Launch, Launched } from "./engine.ts";

/** The sandbox died, hung or talked nonsense. Whatever it held since the last checkpoint is gone. */
export class SandboxLost extends Error {
  constructor(why = "The sandbox ended unexpectedly") {
    super(why);
  }
}

// An agent's commands run as the same user as the runner, so nothing that it says is trusted.
const Nothing = z.strictObject({});
const CommandEnd = z.object({ ending: z.enum(["exited", "timed_out", "out_of_memory"]), exitCode: z.number().int() });
const answers: { [Name in keyof RunnerOperations]: z.ZodType<RunnerOperations[Name]["answer"]> } = {
  checkout: Nothing,
  read: Nothing,
  write: Nothing,
  attach: Nothing,
  reset: Nothing,
  start: Nothing,
  forward: Nothing,
  command: CommandEnd,
  pipe: z.object({ exitCode: z.number().int(), errors: z.string() }),
  output: z.object({ end: CommandEnd.nullable(), timeoutMs: z.number() }),
  checkpoint: z.object({
    commit: z
      .string()
      .regex(/^[0-9a-f]{40}$/)
      .nullable(),
    ignored: z.string().optional(),
    tooLarge: z.string().optional(),
  }),
};
const Answer = z.union([
  z.object({ refusal: z.string() }),
  z.object({ spent: z.string().max(200) }),
  z.object({ value: z.unknown() }),
]);

type Requests = RunnerStreams & { [Name in keyof RunnerOperations]: RunnerOperations[Name]["args"] };

type Exchange = {
  body?: string | Buffer | Readable;
  /** Takes the answer's bytes, which are otherwise dropped. */
  read?: (stream: ClientHttp2Stream) => void;
  maxBytes?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
};

/** The hub's end of one running sandbox. */
export class Sandbox {
  /** Commits that its runner holds, which need not be sent again. */
  readonly commits = new Set<string>();
  /** Resolves when it has ended, for whatever reason, and nothing of it is left. */
  readonly gone: Promise<void>;
  readonly #session: ClientHttp2Session;
  #end = (): void => {};

  private constructor(launched: Launched) {
    const settings = { initialWindowSize: streamWindowBytes.hub, enablePush: false };
    const channel = watchChannel(launched.channel, () => this.close());
    this.#session = connect("http://runner", { createConnection: () => channel, settings, maxSessionMemory });
    this.#session.once("connect", () => this.#session.destroyed || this.#session.setLocalWindowSize(runnerWindowBytes));
    // Each request in flight reports the loss by itself.
    this.#session.on("error", () => {});
    // A destroyed session may wait for ever on a runner that does not read, so its "close" alone will not do.
    this.gone = new Promise<void>((resolve) => {
      this.#end = resolve;
      this.#session.once("close", resolve);
    })
      .then(() => launched.remove())
      .catch(() => {});
  }

  static async start(engine: Engine, launch: Launch): Promise<Sandbox> {
    const launched = await engine.launch(launch);
    const sandbox = new Sandbox(launched);
    try {
      await sandbox.call("reset", {}, { timeoutMs: 60_000 });
      return sandbox;
    } catch {
      await sandbox.close();
      const said = launched.errors().trim();
      throw new CadreError(
        "sandbox_unavailable",
        `The sandbox stopped as it started${said && ` (${said})`}. Its image needs Node 20 or newer, git and bash: check CADRE_SANDBOX_IMAGE.`,
      );
    }
  }

  get alive(): boolean {
    return !this.#session.destroyed && !this.#session.closed;
  }

  close(): Promise<void> {
    this.#session.destroy();
    this.#end();
    return this.gone;
  }

  /** Starts a request, whose failure shows as its "close". */
  open<Name extends keyof Requests>(name: Name, args: Requests[Name]): ClientHttp2Stream {
    if (!this.alive) throw new SandboxLost();
    const headers = { ":method": "POST", ":path": `/${name}`, [runnerField]: encodeField(args) };
    return this.#session.request(headers).on("error", () => {});
  }

  /** The runner's "no" is thrown as `invalid`, for the agent to read. */
  call<Name extends keyof RunnerOperations>(
    name: Name,
    args: RunnerOperations[Name]["args"],
    exchange: Exchange = {},
  ): Promise<RunnerOperations[Name]["answer"]> {
    const { body, read, signal, maxBytes = limits.file.bytes, timeoutMs = 300_000 } = exchange;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const stream = this.open<keyof RunnerOperations>(name, args);
      const giveUp = (why?: string): void => {
        void this.close();
        reject(new SandboxLost(why));
      };
      const lose = (): void => giveUp();
      const cancel = (): void => {
        reject(signal?.reason);
        stream.close(constants.NGHTTP2_CANCEL);
        stream.destroy();
      };
      const timer = setTimeout(lose, timeoutMs);
      signal?.addEventListener("abort", cancel);

      let trailer: unknown;
      let received = 0;
      read?.(stream);
      stream.on("data", (chunk: Buffer | string) => {
        received += Buffer.byteLength(chunk);
        if (received > maxBytes) lose();
      });
      stream.once("trailers", (trailers) => {
        trailer = trailers[runnerField];
      });
      stream.once("close", () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", cancel);
        if (signal?.aborted) return;
        try {
          const answer = Answer.parse(decodeField(trailer));
          if ("refusal" in answer) reject(new CadreError("invalid", answer.refusal));
          else if ("spent" in answer) giveUp(answer.spent);
          else resolve(answers[name].parse(answer.value));
        } catch {
          lose();
        }
      });

      if (typeof body === "object" && "pipe" in body) body.once("error", lose).pipe(stream);
      else stream.end(body);
    });
  }
}
