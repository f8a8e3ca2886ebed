import { z } from "zod";
import { NewAgent, Policy, Template, type TemplateSummary } from "../protocol/org.ts";
import { captain } from "./roles.ts";
import marketing from "./templates/marketing.json" with { type: "json" };
import research from "./templates/research.json" with { type: "json" };
import software from "./templates/software.json" with { type: "json" };
import solo from "./templates/solo.json" with { type: "json" };

/** A file lists those who report to the Captain, who is put at their head here. */
export const TemplateFile = Policy.pick({ review: true, reviewer: true })
  .extend({
    name: z.string().min(1),
    summary: z.string().min(1),
    agents: z.array(NewAgent).overwrite((team) => [captain, ...team]),
  })
  .refine(({ agents }) => new Set(agents.map(({ handle }) => handle)).size === agents.length, "A handle is used twice")
  .refine(
    ({ agents, reviewer }) => reviewer === null || agents.some(({ handle }) => handle === reviewer),
    "The reviewer is not on the roster",
  );

export const templates = z.record(Template, TemplateFile).parse({ software, research, marketing, solo });

export const listTemplates = (): TemplateSummary[] =>
  Template.options.map((id) => ({ id, name: templates[id].name, summary: templates[id].summary }));
