import type { HoursLedger } from "../meter/hours.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import { newId } from "../store/ids.ts";
import { storable } from "../store/text.ts";
import { withEgress } from "./egress.ts";
import type { EgressContext } from "./egress-policy.ts";
import type { Engine, Recipe, Waiting } from "./engine.ts";
import { Sandbox, SandboxLost } from "./sandbox.ts";
import { readSpecs } from "./specs.ts";

/** `keep` makes an image of the sandbox in which they were installed, and gives its id. */
export type PackageJob = Recipe & Waiting & { keep(sandboxId: string): Promise<string> };

const shownChars = 1500;
const graceMs = 10_000;

/** The protocol admits no name that a shell or apt would read as anything else. */
const scriptFor = (packages: string[]): string => `
set -e
command -v apt-get >/dev/null || { echo "The image has no apt-get, so it cannot take Debian packages."; exit 1; }
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install --yes --no-install-recommends -o Dpkg::Use-Pty=0 ${packages.join(" ")}
apt-get clean
# What the runner made here belongs to root, and would be in the way of a sandbox's user.
cd / && find /var/lib/apt/lists /var/tmp -mindepth 1 -delete`;

/** Runs apt as root in a sandbox of its own, which holds no project files and reaches only what the project may. */
export async function installPackages(
  ctx: EgressContext & { engine: Engine; hours: HoursLedger },
  job: PackageJob,
): Promise<string> {
  const { engine, hours, store } = ctx;
  const { projectId, packages, image, signal, onProgress } = job;
  const id = newId();
  const spec = (await readSpecs(store))(projectId);
  const sandbox = await Sandbox.start(engine, { id, image, signal, onProgress, limits: spec.limits, asRoot: true });
  const stopCounting = hours.count({ sandboxId: id, projectId, engine: engine.kind });
  let printed = "";

  function hear(text: string): void {
    printed = (printed + text).slice(-4 * shownChars);
    const name = [...text.matchAll(/^Setting up ([a-z\d+.-]{1,100})/gm)].at(-1)?.[1];
    if (name) onProgress(`Installing system packages (${name})`);
  }

  function failure(why: string): CadreError {
    const summary = `The project's system packages could not be installed. Mend them under Sandbox in the project's settings.`;
    const tail = storable(maskKeys(printed).slice(-shownChars)).trim();
    return new CadreError("sandbox_unavailable", `${summary}\n\n${[tail, why.trim()].filter(Boolean).join("\n")}`);
  }

  try {
    const timeoutMs = limits.projectSandbox.buildMs;
    await withEgress(ctx, sandbox, projectId, async (egress) => {
      const { ending, exitCode } = await sandbox.call(
        "command",
        { timeoutMs },
        {
          body: scriptFor(packages),
          read: (stream) => stream.setEncoding("utf8").on("data", hear),
          maxBytes: limits.command.keptBytes,
          timeoutMs: timeoutMs + graceMs,
          signal,
        },
      );
      if (ending === "timed_out") throw failure(`It took more than ${timeoutMs / 60_000} minutes.`);
      if (exitCode !== 0) throw failure(ending === "out_of_memory" ? "It ran out of memory." : egress.takeReport());
    });
    return await job.keep(id);
  } catch (error) {
    throw error instanceof SandboxLost ? failure(`${error.message}.`) : error;
  } finally {
    await sandbox.close();
    await stopCounting();
  }
}
