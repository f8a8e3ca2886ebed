import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

// The real parts that some suites need. A missing one skips them with a word on how to get it, and in CI fails.

export const sandboxImage = process.env.CADRE_SANDBOX_IMAGE || "node:24-bookworm";

export const docker = (...args: string[]) =>
  execFileSync("docker", args, { encoding: "utf8", stdio: "pipe", timeout: 60_000 }).trim();

export function findDocker(): string | null {
  try {
    docker("image", "inspect", sandboxImage);
    return null;
  } catch {
    return `Docker is not running or lacks ${sandboxImage}. Start it and run \`docker pull ${sandboxImage}\`; or, on Debian as root, \`eval "$(.ci/local-docker up)"\`.`;
  }
}

export const chromiumPath =
  process.env.CHROMIUM_PATH ||
  ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, name)))
    .find(existsSync);

export const findChromium = (): string | null =>
  chromiumPath ? null : "Chromium is not on the PATH. Install it, or set CHROMIUM_PATH.";

export const dovecotPath = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((dir) => join(dir, "dovecot"))
  .find(existsSync);

/** Its 2.4 takes another kind of configuration. */
export const findDovecot = (): string | null =>
  dovecotPath && execFileSync(dovecotPath, ["--version"], { encoding: "utf8" }).startsWith("2.3.")
    ? null
    : "Dovecot 2.3 is not installed. On Debian 12: `apt-get install dovecot-imapd`.";
