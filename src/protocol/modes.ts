// A thread's modes. The web app loads this too, so it imports nothing.

export const modes = ["ask", "plan", "agent", "deep", "light", "automate", "focus"] as const;
export type Mode = (typeof modes)[number];

/** In any other mode the agent has no tool that changes anything. */
export const actingModes: readonly Mode[] = ["agent", "deep"];

export const acts = (mode?: Mode): boolean => mode !== undefined && actingModes.includes(mode);

export const threadLimits = {
  titleChars: 80,
  planSteps: 30,
  todos: 50,
  /** For each request. */
  subagentsAtOnce: 8,
} as const;
