import { z } from "zod";
import { Timestamp } from "./common.ts";
import { focusLimits } from "./focus-limits.ts";

const { everySeconds, commandChars, instructionChars } = focusLimits;

const Words = (most: number): z.ZodString =>
  z
    .string()
    .trim()
    .min(1)
    .max(most)
    .refine((text) => !text.includes("\0"), "It may not hold a zero byte");

export const FocusSource = z.discriminatedUnion("kind", [
  /** Its frames are put to `/api/conversations/:id/focus/frame`. */
  z.strictObject({ kind: z.literal("screen") }),
  /** Without `everySeconds` it is started once, and keeps running. */
  z.strictObject({
    kind: z.literal("command"),
    command: Words(commandChars),
    everySeconds: z.number().min(everySeconds.least).max(everySeconds.most).optional(),
  }),
  /** `command` is kept running, to write the file. */
  z.strictObject({ kind: z.literal("log"), path: Words(1024), command: Words(commandChars).optional() }),
]);
export type FocusSource = z.infer<typeof FocusSource>;

export const NewFocus = z.strictObject({
  source: FocusSource,
  instruction: Words(instructionChars),
  allowExecution: z.boolean().optional(),
  /** The chat app that results go to, such as `telegram`. */
  app: z.string().max(40).optional(),
});
export type NewFocus = z.infer<typeof NewFocus>;

export const Focus = z.object({
  ...NewFocus.shape,
  /** It changes with each Resume. */
  id: z.string(),
  /** `waiting` is for the person, on a card or on messages that they have stopped. */
  status: z.enum(["watching", "working", "waiting", "held"]),
  /** Why it is on hold, or what keeps it from looking. */
  note: z.string().optional(),
  rounds: z.number(),
  /** How often the source has been looked at since it was last set going. */
  looks: z.number(),
  costMicros: z.number(),
  startedAt: Timestamp,
});
export type Focus = z.infer<typeof Focus>;

/** With `id`, it is refused unless that is still the focus's. */
export const FrameQuery = z.object({ id: z.string().optional() });

/** `wantsFrame` means that the hub has nothing to compare with, as after a restart. */
export const FrameTaken = z.object({ wantsFrame: z.boolean() });
export type FrameTaken = z.infer<typeof FrameTaken>;
