import { PassThrough, type Readable } from "node:stream";
import { deserializeMessage, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { CadreError } from "../../protocol/errors.ts";
import { serviceLimits } from "../../protocol/services.ts";
import { withEgress } from "../../sandbox/egress.ts";
import type { EgressContext } from "../../sandbox/egress-policy.ts";
import { type Sandbox, SandboxLost } from "../../sandbox/sandbox.ts";
import { storable } from "../../store/text.ts";
import { type Access, Mask } from "./credentials.ts";
import { tooLarge } from "./fetch.ts";
import { Session } from "./session.ts";

type Launch = { sandbox: Sandbox; projectId: string; command: string; access: Access };

/** The longest that a timer can wait. It is the pool that ends a server. */
const foreverMs = 2 ** 31 - 1;
const newline = 10;
const shownChars = 600;

/** Starts a server in a sandbox of its own, and speaks to it over its stdio. It ends with its session. */
export function openPiped(ctx: EgressContext & { version: string }, launch: Launch): Session {
  const { sandbox, projectId, command, access } = launch;
  const session = new Session(new Mask(access), ctx.version);
  const input = new PassThrough();

  function hear(output: Readable, transport: Transport): void {
    let pieces: Buffer[] = [];
    let size = 0;
    output.once("end", () => input.end());
    output.on("data", (chunk: Buffer) => {
      let from = 0;
      for (let end = chunk.indexOf(newline); end >= 0; end = chunk.indexOf(newline, from)) {
        const line = Buffer.concat([...pieces, chunk.subarray(from, end)]).toString();
        [pieces, size, from] = [[], 0, end + 1];
        try {
          if (line.startsWith("{")) transport.onmessage?.(deserializeMessage(line));
        } catch {
          // Many servers log to their stdout.
        }
      }
      pieces.push(chunk.subarray(from));
      size += chunk.length - from;
      if (size > serviceLimits.answerBytes) session.end(tooLarge());
    });
  }

  const run = (transport: Transport): Promise<string> =>
    withEgress(ctx, sandbox, projectId, async (egress) => {
      const { exitCode, errors } = await sandbox.call(
        "pipe",
        { command, variables: access.variables ?? {}, diskBytes: ctx.walls.diskBytes },
        {
          body: input,
          read: (output) => hear(output, transport),
          maxBytes: Number.POSITIVE_INFINITY,
          timeoutMs: foreverMs,
          signal: session.ending,
        },
      );
      const lastWords = storable(session.mask.hide(errors).slice(-shownChars)).trim();
      return [`Its command ended with exit code ${exitCode}.`, lastWords, egress.takeReport()]
        .filter(Boolean)
        .join("\n");
    });

  const transport: Transport = {
    async start() {
      void run(transport)
        .catch((error) => (error instanceof SandboxLost ? `${error.message}.` : error.message))
        .then((why) => session.end(new CadreError("provider_failed", session.mask.hide(why).trim())));
    },
    async send(message) {
      if (input.writableLength > serviceLimits.answerBytes) session.end();
      else if (input.writable) input.write(serializeMessage(message));
    },
    close: async () => transport.onclose?.(),
  };
  // Some servers exit at a request that they do not know, so this one is not asked for the newest protocol.
  return session.open(serviceLimits.startMs, () => session.connect(transport, "legacy"));
}
