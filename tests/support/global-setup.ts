import { findChromium, findDocker, findDovecot } from "./parts.ts";

export default function setup(project) {
  const missing = { docker: findDocker(), chromium: findChromium(), dovecot: findDovecot() };
  for (const [part, problem] of Object.entries(missing)) {
    if (problem && process.env.CI === "true") throw new Error(problem);
    if (problem) console.warn(`Skipping the tests that need ${part}. ${problem}`);
    project.provide(part, !problem);
  }
}
