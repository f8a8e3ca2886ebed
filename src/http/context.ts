import type { FastifyReply } from "fastify";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import type { Logger } from "pino";
import { z } from "zod";
import type { GaugeContext } from "../agent/context-use.ts";
import type { Watches } from "../automations/focus/watches.ts";
import type { Live } from "../chat/live.ts";
import type { MailContext } from "../connections/mail/mailboxes.ts";
import type { Services } from "../connections/services/services.ts";
import type { Bridges } from "../delivery/bridges.ts";
import type { Files } from "../files/files.ts";
import type { ThreadEraser } from "../flows/erase-thread.ts";
import type { Imports } from "../flows/import-project.ts";
import type { ImportContext } from "../flows/import-remote.ts";
import type { HoursLedger } from "../meter/hours.ts";
import type { EgressContext } from "../sandbox/egress-policy.ts";
import type { Engines } from "../sandbox/engines.ts";
import type { Pool } from "../sandbox/pool.ts";
import type { PullRequestWatch } from "../tasks/pull-request-watch.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import type { Upstream } from "../workspace/upstream.ts";

export type HttpContext = GaugeContext &
  EgressContext &
  FilesContext &
  MailContext &
  ImportContext & {
    log: Logger;
    upstream: Upstream;
    imports: Imports;
    threadEraser: ThreadEraser;
    pullRequests: PullRequestWatch;
    bridges: Bridges;
    live: Live;
    hours: HoursLedger;
    engines: Engines;
    pool: Pool;
    services: Services;
    files: Files;
    focus: Watches;
    dataDir: string;
    webDir: string;
    version: string;
    installation: string;
    /** Set when a proxy stands in front. */
    publicUrl?: string;
    allowPrivate: readonly string[];
    chromium?: string;
    isReady(): boolean;
  };

export type Routes = FastifyPluginAsyncZod<{ ctx: HttpContext }>;

export const IdParams = z.object({ id: z.string() });

/** Answers 204 once the work is done. */
export async function noContent(reply: FastifyReply, work: Promise<void>): Promise<FastifyReply> {
  await work;
  return reply.code(204).send();
}
