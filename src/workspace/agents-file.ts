import { statSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { maskKeys } from "../protocol/keys.ts";
import type { Store } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { runGit } from "./git.ts";
import { mainRef, repositoryPath } from "./repositories.ts";

type Context = { store: Store; dataDir: string };
type Known = { stamp: string; text: Promise<string> };

/** More than any prompt is given. */
const mostBytes = 64 * 1024;

/** Changes whenever `main` moves, however git stores it, and takes no process to find out. Empty with no repository. */
function stampOf(repository: string): string {
  return [mainRef, "packed-refs", "reftable/tables.list"]
    .map((name) => statSync(join(repository, name), { throwIfNoEntry: false }))
    .flatMap((stats) => (stats ? `${stats.ino}:${stats.mtimeMs}` : []))
    .join();
}

/** Many repositories make it a link to another of their files. */
async function readFromMain(repository: string): Promise<string> {
  const input = `${mainRef}:AGENTS.md\n`;
  const { out } = await runGit(repository, ["cat-file", "--batch", "--follow-symlinks"], {
    input,
    maxBytes: mostBytes,
  });
  const header = /^\w+ blob \d+\n/.exec(out)?.[0];
  return header ? maskKeys(storable(out.slice(header.length).trim())) : "";
}

const caches = new WeakMap<Store, LRUCache<string, Known>>();

function cacheOf(ctx: Context): LRUCache<string, Known> {
  const existing = caches.get(ctx.store);
  if (existing) return existing;
  const cache = new LRUCache<string, Known>({ max: 200 });
  caches.set(ctx.store, cache);
  // Read ahead when `main` moves, so that the next reply does not wait for git.
  ctx.store.subscribe((event) => {
    if (event.type === "changed" && event.resource === "files" && event.projectId)
      void agentsFileOf(ctx, event.projectId);
  });
  return cache;
}

/** `AGENTS.md` as it is on `main`, or "". If git fails, the agent goes without, and the next turn tries again. */
export async function agentsFileOf(ctx: Context, projectId: string): Promise<string> {
  const cache = cacheOf(ctx);
  try {
    const repository = repositoryPath(ctx.dataDir, projectId);
    const stamp = stampOf(repository);
    if (!stamp) return "";
    const cached = cache.get(projectId);
    const known = cached?.stamp === stamp ? cached : { stamp, text: readFromMain(repository) };
    cache.set(projectId, known);
    return await known.text;
  } catch {
    cache.delete(projectId);
    return "";
  }
}
