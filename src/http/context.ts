import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import type { Logger } from "pino";
import type { Live } from "../chat/live.ts";
import type { Files } from "../files/files.ts";
import type { HoursLedger } from "../meter/hours.ts";
import type { ProviderContext } from "../models/providers.ts";
import type { Engines } from "../sandbox/engines.ts";
import type { FilesContext } from "../workspace/project-files.ts";

export type HttpContext = ProviderContext &
  FilesContext & {
    log: Logger;
    live: Live;
    hours: HoursLedger;
    engines: Engines;
    files: Files;
    dataDir: string;
    webDir: string;
    version: string;
    installation: string;
    /** Set when a proxy stands in front. */
    publicUrl?: string;
    allowPrivate: readonly string[];
    isReady(): boolean;
  };

export type Routes = FastifyPluginAsyncZod<{ ctx: HttpContext }>;
