import type { Chooser } from "../models/active-model.ts";
import { autoModel } from "../models/picker.ts";
import type { Store } from "../store/store.ts";
import type { Place } from "./tool.ts";

/** Whose model answers here, before any fallback: the one that a thread's person picked, or else Auto's. */
export async function chooserOf(store: Store, { agent, choice }: Pick<Place, "agent" | "choice">): Promise<Chooser> {
  const { handle } = agent;
  if (choice?.model) return { handle, model: choice.model, isPicked: true };
  // In any other mode Auto is the agent's model or the default, which takes no query to know.
  if (choice?.mode !== "light") return agent;
  return { handle, model: (await autoModel(store.read, agent.model, choice.mode)).model ?? null };
}
