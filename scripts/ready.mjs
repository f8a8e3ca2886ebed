// Brings a checkout to where it can run: installs, generates the database client and, with `build`, builds.
// Each step is skipped when it is already done. Plain JavaScript, since nothing is installed yet.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const stamps = "node_modules/.cache/cadre";

/** @param {string} command @param {string} [saying] @returns {void} */
function run(command, saying) {
  if (saying) console.error(saying);
  const { status, stdout, stderr } = spawnSync(command, { shell: true, encoding: "utf8", maxBuffer: 2 ** 28 });
  if (status === 0) return;
  console.error(`${stdout}${stderr}\n\`${command}\` failed; its output is above.`);
  process.exit(1);
}

/** Whether the locked packages are there, and SQLite is compiled for this version of Node. @returns {boolean} */
function isInstalled() {
  /** @param {string} file @returns {Record<string, { version: string, optional?: boolean }>} */
  const packagesIn = (file) => JSON.parse(readFileSync(file, "utf8")).packages;
  try {
    createRequire(import.meta.url)("better-sqlite3")(":memory:").close();
    const installed = packagesIn("node_modules/.package-lock.json");
    const locked = Object.entries(packagesIn("package-lock.json"));
    return locked.every(([path, { version, optional }]) => !path || optional || installed[path]?.version === version);
  } catch {
    return false;
  }
}

/** @param {string[]} paths @returns {string} */
function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const path of paths.filter((each) => existsSync(each))) {
    const files = statSync(path).isDirectory()
      ? readdirSync(path, { recursive: true }).map((name) => join(path, String(name)))
      : [path];
    for (const file of files.sort()) if (statSync(file).isFile()) hash.update(file).update(readFileSync(file));
  }
  return hash.digest("hex");
}

/**
 * Runs a command unless what it reads and what it makes are as it last left them.
 * @param {string} name @param {string[]} paths @param {string} command @param {string} [saying] @returns {void}
 */
function unlessFresh(name, paths, command, saying) {
  const stamp = join(stamps, name);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === fingerprint(paths)) return;
  run(command, saying);
  mkdirSync(stamps, { recursive: true });
  writeFileSync(stamp, fingerprint(paths));
}

if (!isInstalled()) run("npm ci --include=dev", "Installing packages (the first time, this can take a few minutes)…");
unlessFresh("client", ["prisma/schema", "package-lock.json", "src/store/generated"], "npx prisma generate");
if (process.argv[2] === "build") {
  unlessFresh(
    "build",
    ["src", "web", "containers", "bridges", "scripts", "package-lock.json", "dist"],
    "npx tsx scripts/build.ts",
    "Building…",
  );
}
