import type { Logger } from "pino";
import { findChromium, noChromium } from "../connections/web/chromium.ts";
import { listModels } from "../models/listing.ts";
import { endpointOf, readProviders } from "../models/providers.ts";
import { engineFacts } from "../protocol/engines.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Provider } from "../protocol/models.ts";
import { connectDocker, probeDocker } from "../sandbox/docker-client.ts";
import { DockerImage } from "../sandbox/docker-image.ts";
import { chosenEngine, type EngineOptions } from "../sandbox/engines.ts";
import { openStore, type Store } from "../store/store.ts";
import { Vault } from "../store/vault.ts";
import { git } from "../workspace/git.ts";

/** A `note` is worth knowing and stops nothing. Any text but an `ok` says how to mend it. */
export type Finding = { subject: string; verdict: "ok" | "note" | "fault"; text: string };
type Verdict = Omit<Finding, "subject">;

type Installation = Pick<EngineOptions, "dataDir" | "engine" | "image" | "dockerHost"> & {
  migrationsDir: string;
  log: Logger;
  chromium?: string;
};

const ok = (text: string): Verdict => ({ verdict: "ok", text });
const note = (text: string): Verdict => ({ verdict: "note", text });
const fault = (text: string): Verdict => ({ verdict: "fault", text });
const atLeast = (version: string, least: string): boolean => version.localeCompare(least, "en", { numeric: true }) >= 0;

/** Checks all that a hub needs, with the hub up or down. It calls no model and spends nothing. */
export async function examine(installation: Installation): Promise<Finding[]> {
  const { dataDir } = installation;
  const findings: Finding[] = [];
  async function check(subject: string, look: () => Promise<Verdict>): Promise<void> {
    findings.push({ subject, ...(await look().catch((error: Error) => fault(error.message))) });
  }

  const { node } = process.versions;
  const least = { "20": "20.19", "22": "22.12" }[node.slice(0, 2)] ?? "24";
  await check("Node", async () =>
    atLeast(node, least) ? ok(node) : fault(`${node} is not supported. Install Node 24, 22.12+ or 20.19+.`),
  );
  await check("git", async () => {
    const version = /[\d.]+/.exec(await git(dataDir, ["--version"]))?.[0] ?? "0";
    return atLeast(version, "2.38")
      ? ok(version)
      : fault(`${version} cannot merge without a checkout. Install git 2.38 or newer.`);
  });

  const store = await openSoundStore(installation).catch((error: Error) => {
    const remedy =
      error instanceof CadreError ? "" : `. Check that ${dataDir} can be written, or restore it from a backup.`;
    findings.push({ subject: "Database", ...fault(error.message + remedy) });
    return undefined;
  });
  if (store) findings.push({ subject: "Database", ...ok(`in ${dataDir}`) });

  const docker = await connectDocker(installation.dockerHost);
  const { problem } = await probeDocker(docker, installation.dockerHost);
  const engine =
    installation.engine ?? (store && (await chosenEngine.get(store)))?.engine ?? (problem ? "builtin" : "docker");
  await check("Engine", async () => {
    if (engine === "docker") return problem ? fault(problem) : ok("Docker is running");
    return note(
      `The built-in engine. ${engineFacts.builtin.cannot} For those, run Docker and choose it in Settings → Sandbox.`,
    );
  });
  if (engine === "docker" && !problem) {
    await check("Image", async () => {
      const { name, state } = await new DockerImage(docker, installation.image, () => {}).status();
      return state === "ready"
        ? ok(name)
        : note(`${name} is missing. The hub downloads it when it starts; or run \`docker pull ${name}\`.`);
    });
  }

  await check("Chromium", async () => {
    const path = findChromium(installation.chromium);
    if (!path) return note(noChromium);
    return process.getuid?.() === 0
      ? note(`${path} has no sandbox of its own when root runs it. Run Cadre as another user.`)
      : ok(path);
  });

  if (store) {
    const providers = await readProviders(store.read);
    if (providers.length === 0)
      await check("Provider", async () => fault("None is set up. Open the web app (`cadre login`) and add a model."));
    for (const provider of providers)
      await check(`Provider ${provider.label}`, () => checkProvider(store, dataDir, provider));
    for (const { location, error } of await store.read.remote.findMany())
      await check(`Remote ${location}`, async () => (error ? fault(error) : ok("its last fetch went well")));
  }
  await store?.close();
  return findings;
}

async function openSoundStore(installation: Installation): Promise<Store> {
  const store = openStore({ ...installation, exclusive: false });
  const [result] = await store.read.$queryRaw<{ quick_check: string }[]>`PRAGMA quick_check(1)`;
  if (result?.quick_check === "ok") return store;
  await store.close();
  throw new Error(`It is damaged: ${result?.quick_check}`);
}

async function checkProvider(store: Store, dataDir: string, provider: Provider): Promise<Verdict> {
  const offered = await listModels(await endpointOf({ store, vault: await Vault.open(dataDir, store.read) }, provider));
  const model = provider.models.find(({ id }) => id === provider.defaultModel);
  if (!model) return ok("answers");
  if (!model.price) return fault(`${model.id} has no price. Give it one in Settings → Models.`);
  const listed = offered.find(({ id }) => id === model.id);
  if (!listed)
    return note(`It answers, but does not list ${model.id}. If calls fail, pick another model in Settings → Models.`);
  return listed.note ? note(listed.note) : ok(`answers, and offers ${model.id}`);
}
