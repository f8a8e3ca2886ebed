import { z } from "zod";
import { Effort, ModelRef, Price } from "./models.ts";
import { modes } from "./modes.ts";
import { Handle, ProjectKey } from "./org.ts";

export const mostListedModels = 100;

/** A model that an admin has set up and priced, as one person's picker shows it. */
export const ApprovedModel = z.object({
  model: ModelRef,
  name: z.string(),
  provider: z.string(),
  contextWindow: z.number(),
  price: Price,
  inputs: z.array(z.enum(["text", "image"])),
  /** Absent for a model that does not reason. */
  scale: z.object({ levels: z.array(Effort), usual: Effort }).optional(),
  /** What this person last chose for it, unless that was its default. */
  effort: Effort.optional(),
  /** It is in this person's picker. */
  listed: z.boolean(),
});
export type ApprovedModel = z.infer<typeof ApprovedModel>;

/** With `null` the picker goes back to the models that the organisation uses. */
export const Shortlist = z.strictObject({ models: z.array(ModelRef).max(mostListedModels).nullable() });
export type Shortlist = z.infer<typeof Shortlist>;

/** With `null` the model goes back to its default. */
export const EffortChange = z.strictObject({ model: ModelRef, effort: Effort.nullable() });
export type EffortChange = z.infer<typeof EffortChange>;

/** A thread, begun or not. By default it is at HQ, with whoever leads the project, in Agent mode. */
export const AutoQuery = z.object({
  project: ProjectKey.optional(),
  agent: Handle.optional(),
  mode: z.enum(modes).default("agent"),
});
export type AutoQuery = z.infer<typeof AutoQuery>;

/** The model that Auto stands for, if any is set up, and the part of the rule that gave it. */
export const AutoModel = z.object({
  model: ModelRef.optional(),
  reason: z.enum(["agent", "small", "default"]),
  /** The model that the caller's next new thread in the project has in place of Auto. */
  remembered: ModelRef.optional(),
});
export type AutoModel = z.infer<typeof AutoModel>;
