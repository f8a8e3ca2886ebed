import { createSignal } from "../ui/signal.ts";

/** The dialog that is open over every page, if any. */
export const overlay = createSignal<"palette" | "new-project" | "new-task" | null>(null);
