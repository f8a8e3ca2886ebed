import { z } from "zod";
import { Timestamp } from "./common.ts";
import { limits } from "./limits.ts";

export const Memory = z.object({ id: z.string(), text: z.string(), updatedAt: Timestamp });
export type Memory = z.infer<typeof Memory>;

export const NewMemory = z.object({ text: z.string().trim().min(1).max(limits.memory.chars) });

/** What stands for a conversation's older exchanges. It is empty until they have been compacted. */
export const Summary = z.object({ text: z.string().trim().max(32_000) });
export type Summary = z.infer<typeof Summary>;
