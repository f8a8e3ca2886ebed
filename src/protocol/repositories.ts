import { z } from "zod";
import type { Actor } from "./access.ts";
import { Timestamp } from "./common.ts";
import type { NewProject, Project } from "./org.ts";

const MiB = 2 ** 20;
const minute = 60_000;

export const repositoryLimits = {
  /** One import, fetch or push. */
  transfer: { bytes: 2048 * MiB, timeoutMs: 15 * minute, silenceMs: 2 * minute },
  importsAtOnce: 4,
  download: { timeoutMs: 30 * minute, requestBytes: 10 * MiB },
  pullRequest: { commentBytes: 16 * 1024, logBytes: 6 * 1024, checksTold: 5, unreachableMs: 24 * 60 * minute },
} as const;

/** Where finished work goes with the delivery `branch`. */
export const workBranch = "cadre/main";

/** Finished work is pushed to the remote's own branch, proposed to it, pushed to `workBranch`, or kept in the hub. */
export const DeliveryMode = z.enum(["main", "pull_request", "branch", "none"]);
export type DeliveryMode = z.infer<typeof DeliveryMode>;

const Place = z.string().trim().min(1).max(2000);

/** In a change, what is left out stays as it is, and a `token` of null removes the one stored. */
export const RemoteInput = z
  .strictObject({
    url: Place,
    path: Place,
    token: z
      .string()
      .trim()
      .max(4000)
      .regex(/^[!-~]*$/, "Paste the token alone: it has no spaces or accents")
      .nullable(),
    delivery: DeliveryMode,
    /** By default, the remote's default branch. */
    branch: z.string().trim().min(1).max(200),
    /** For GitHub Enterprise, when it is not `/api/v3` on the repository's host. */
    apiUrl: Place,
  })
  .partial()
  .refine(({ url, path }) => !(url && path), "Give a url or a path, not both");
export type RemoteInput = z.infer<typeof RemoteInput>;

/** Something about a repository that its people should know before work starts. */
export const Finding = z.object({
  kind: z.enum(["empty", "submodules", "lfs"]),
  text: z.string(),
  paths: z.array(z.string()),
});
export type Finding = z.infer<typeof Finding>;

export const Remote = z.object({
  url: z.string().optional(),
  path: z.string().optional(),
  branch: z.string(),
  delivery: DeliveryMode,
  apiUrl: z.string().optional(),
  hasToken: z.boolean(),
  findings: z.array(Finding),
  fetchedAt: Timestamp,
  error: z.string().nullable(),
});
export type Remote = z.infer<typeof Remote>;

/** `clonePath` follows the hub's address. */
export const Repository = z.object({ remote: Remote.nullable(), clonePath: z.string(), mayChange: z.boolean() });
export type Repository = z.infer<typeof Repository>;

export const ImportProgress = z.object({ receivedBytes: z.number() });
export type ImportProgress = z.infer<typeof ImportProgress>;

export type ImportOptions = { signal: AbortSignal; once?: string };

/** Starts a project from a repository. */
export type Importer = {
  start(actor: Actor, project: NewProject, source: RemoteInput, options: ImportOptions): Promise<Project>;
};

export const ArchiveFormat = z.enum(["zip", "tar.gz"]);
export type ArchiveFormat = z.infer<typeof ArchiveFormat>;

export type GitCredential = { username: string; token: string };

export type RelayRequest = { url: string; credential?: GitCredential; onProgress?(receivedBytes: number): void };

/**
 * A loopback address that stands for a remote repository, for requests that carry `header`.
 * `failure` is why the relay last turned git away, which says more than git can.
 */
export type Relay = { url: string; header: string; failure(): Error | undefined; close(): Promise<void> };
