import type { EngineKind } from "./sandbox.ts";

/** What each engine can and cannot do. People read it in the web app, and agents in their prompt. */
export const engineFacts: Record<EngineKind, { name: string; can: string; cannot: string; inShort: string }> = {
  docker: {
    name: "Docker",
    can: "Commands run in a Linux container with bash, git and Node, as a user without root.",
    cannot:
      "In tasks and threads it reaches what the project allows through an HTTP proxy, so package installs, curl and git over HTTPS work. SSH does not, and chat has no network.",
    inShort: "builds and tests",
  },
  builtin: {
    name: "Built-in",
    can: "Commands run in a bash interpreter with tools for files and UTF-8 text, such as ls, grep, sed, awk and jq.",
    cannot: "It has no network and runs no native programs: no node, npm, python or git, so no builds or tests.",
    inShort: "no builds or tests",
  },
};
