import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { CadreError, describeIssues } from "./protocol/errors.ts";
import { EngineKind } from "./protocol/sandbox.ts";

const WebAddress = z.url({ protocol: /^https?$/, error: "Use a full address, such as https://cadre.example.org" });
const portHint = "Use a port number from 0 to 65535";
const diskHint = "Use a number of GiB from 0.01 to 10000";
const poolHint = "Use a number of GiB from 2 to 100000";
const pollHint = "Use a number of seconds, up to a day";

const HostsWithPorts = z
  .string()
  .transform((list) =>
    list
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  )
  .pipe(z.array(z.string().regex(/^([\w.-]+|\[[\da-f:]+\]):\d{1,5}$/, "Use host:port, with commas between several")));

const Environment = z.object({
  CADRE_DATA_DIR: z.string().default("~/.cadre"),
  CADRE_HOST: z.string().default("127.0.0.1"),
  CADRE_PORT: z.coerce.number(portHint).int(portHint).min(0, portHint).max(65_535, portHint).default(4700),
  CADRE_PUBLIC_URL: WebAddress.optional(),
  CADRE_DATABASE_URL: z.never("This version keeps its database in the data folder only. Unset it").optional(),
  CADRE_SANDBOX: EngineKind.optional(),
  CADRE_SANDBOX_IMAGE: z.string().default("node:24-bookworm"),
  CADRE_SANDBOX_DISK_GIB: z.coerce.number(diskHint).min(0.01, diskHint).max(10_000, diskHint).default(10),
  CADRE_SANDBOX_POOL_GIB: z.coerce.number(poolHint).min(2, poolHint).max(100_000, poolHint).optional(),
  CADRE_ALLOW_PRIVATE: HostsWithPorts.default([]),
  CADRE_CHROMIUM: z.string().optional(),
  CADRE_GITHUB_POLL_SECONDS: z.coerce.number(pollHint).positive(pollHint).max(86_400, pollHint).default(60),
  CADRE_LOG_LEVEL: z.enum(["trace", "debug", "info", "warn", "error", "fatal", "silent"]).default("info"),
  CADRE_URL: WebAddress.optional(),
  CADRE_API_KEY: z.string().optional(),
  DOCKER_HOST: z.string().optional(),
});

export type Settings = {
  dataDir: string;
  host: string;
  port: number;
  publicUrl?: string;
  engine?: EngineKind;
  image: string;
  sandboxDiskBytes: number;
  poolBytes?: number;
  dockerHost?: string;
  allowPrivate: string[];
  chromium?: string;
  githubPollMs: number;
  logLevel: string;
  hubUrl?: string;
  apiKey?: string;
};

/** Parses the environment. A variable that is set but empty counts as unset. */
export function readSettings(environment: NodeJS.ProcessEnv): Settings {
  const parsed = Environment.safeParse(Object.fromEntries(Object.entries(environment).filter(([, value]) => value)));
  if (!parsed.success) throw new CadreError("invalid", describeIssues(parsed.error.issues));
  const env = parsed.data;
  const dataDir = env.CADRE_DATA_DIR;
  return {
    dataDir: resolve(/^~(\/|$)/.test(dataDir) ? join(homedir(), dataDir.slice(1)) : dataDir),
    host: env.CADRE_HOST,
    port: env.CADRE_PORT,
    publicUrl: env.CADRE_PUBLIC_URL && new URL(env.CADRE_PUBLIC_URL).origin,
    engine: env.CADRE_SANDBOX,
    image: env.CADRE_SANDBOX_IMAGE,
    sandboxDiskBytes: Math.round(env.CADRE_SANDBOX_DISK_GIB * 2 ** 30),
    poolBytes: env.CADRE_SANDBOX_POOL_GIB && env.CADRE_SANDBOX_POOL_GIB * 2 ** 30,
    dockerHost: env.DOCKER_HOST,
    allowPrivate: env.CADRE_ALLOW_PRIVATE,
    chromium: env.CADRE_CHROMIUM,
    githubPollMs: env.CADRE_GITHUB_POLL_SECONDS * 1000,
    logLevel: env.CADRE_LOG_LEVEL,
    hubUrl: env.CADRE_URL,
    apiKey: env.CADRE_API_KEY,
  };
}

/** The origin at which people reach the hub. */
export function publicUrlOf({ publicUrl, host, port }: Settings): string {
  if (publicUrl) return publicUrl;
  if (host === "0.0.0.0" || host === "::") return `http://localhost:${port}`;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
