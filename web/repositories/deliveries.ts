import type { DeliveryMode } from "../../src/protocol/repositories.ts";

/** Each way of delivering, in the words of a choice and of its consequence. */
export const deliveries: Record<DeliveryMode, { name: string; about: string }> = {
  main: { name: "Push straight to the branch", about: "Finished work is pushed as one commit, never by force." },
  pull_request: {
    name: "Open a pull request",
    about: "On GitHub. Comments and failed checks go back to the agent, and a task is done when it merges.",
  },
  branch: { name: "Push to cadre/main", about: "Finished work gathers on that branch, for you to merge." },
  none: { name: "Keep it in Cadre", about: "Nothing is pushed. Clone or download the work when you want it." },
};
