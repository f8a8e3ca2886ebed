import { setFlagsFromString } from "node:v8";
import { createOwnerLink, ownerHasPassword } from "../access/sign-in.ts";
import { startHub } from "../hub.ts";
import { createLog } from "../log.ts";
import type { Settings } from "../settings.ts";

/** Nothing is lost by leaving early, since the next start recovers as it would from a crash. */
const longestShutdownMs = 15_000;

export async function serve(settings: Settings): Promise<void> {
  // Optimising Prisma's WebAssembly costs 80 MB and gains little, since the plans of frequent queries are cached.
  setFlagsFromString("--no-wasm-dynamic-tiering");
  setFlagsFromString("--no-wasm-tier-up");
  // With memory to spare, V8 lets garbage grow to four times what is live before it collects.
  setFlagsFromString("--heap-growing-percent=60");
  // The handlers stay on: npm passes on the Ctrl+C that the terminal has already sent.
  const signalled = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  const log = createLog(settings.logLevel);
  const hub = await startHub(settings, log);

  const link = (await ownerHasPassword(hub.store)) ? null : await createOwnerLink(hub.store, hub.url);
  console.log(
    link
      ? `\nCadre is ready. Open this link to sign in; it works once:\n\n  ${link}\n`
      : `\nCadre is ready at ${hub.url}\n`,
  );

  await signalled;
  setTimeout(() => {
    log.error("the hub took too long to stop");
    process.exit(1);
  }, longestShutdownMs);
  await hub.stop();
  process.exit(0);
}
