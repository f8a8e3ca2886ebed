import { z } from "zod";
import { type LeftOutTool, serviceLimits, type ToolRule } from "../../protocol/services.ts";
import type { Db } from "../../store/store.ts";
import { clip, storable } from "../../store/text.ts";
import type { Mask } from "./credentials.ts";
import type { ServiceRow } from "./directory.ts";

export type ListedTool = { name: string; description: string; isReadOnly: boolean; schema: Record<string, unknown> };

export type Listing = { tools: ListedTool[]; leftOut: LeftOutTool[] };

const Offered = z.object({
  name: z.string(),
  description: z.string().catch(""),
  inputSchema: z.record(z.string(), z.unknown()).catch({ type: "object" }),
  annotations: z
    .object({ readOnlyHint: z.literal(true) })
    .optional()
    .catch(undefined),
});

/** A name is shown on approval cards, so it holds nothing that could hide or pass for the card's own words. */
const plainName = /^[\w./:-]{1,128}$/;

/** Undefined for one that is too large, or too deep to write out. */
function maskedSchema(schema: object, mask: Mask): ListedTool["schema"] | undefined {
  try {
    const json = JSON.stringify(schema, (_, value) => (typeof value === "string" ? mask.hideLong(value) : value));
    return Buffer.byteLength(json) <= serviceLimits.schemaBytes ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}

/** A tool that will not do costs only itself. */
export function toListing(offered: unknown[], mask: Mask): Listing {
  const parsed = offered.flatMap((tool) => Offered.safeParse(tool).data ?? []);
  const counts = new Map<string, number>();
  for (const { name } of parsed) counts.set(name, (counts.get(name) ?? 0) + 1);
  const tools: ListedTool[] = [];
  const leftOut = new Map<string, string>();
  for (const { name, description, inputSchema, annotations } of parsed) {
    const schema = maskedSchema(inputSchema, mask);
    const shownName = storable(mask.hideLong(name).slice(0, 128));
    if (shownName !== name || !plainName.test(name))
      leftOut.set(shownName, "Its name is not up to 128 letters, digits and _ - . / :");
    else if (counts.get(name) !== 1) leftOut.set(name, "The server lists more than one tool of this name.");
    else if (!schema) leftOut.set(name, `Its schema is over ${serviceLimits.schemaBytes / 1024} KiB.`);
    else {
      const said = storable(clip(mask.hide(description), serviceLimits.descriptionBytes));
      tools.push({ name, description: said, isReadOnly: Boolean(annotations), schema });
    }
  }
  return { tools, leftOut: [...leftOut].map(([name, why]) => ({ name, why })) };
}

export async function storedListing(db: Db, id: string): Promise<Listing | undefined> {
  const { listing } = (await db.service.findUnique({ where: { id }, select: { listing: true } })) ?? {};
  return listing ? JSON.parse(listing) : undefined;
}

export const ownRulesOf = ({ rules }: ServiceRow): Map<string, ToolRule> => new Map(JSON.parse(rules));

/** A tool's own rule; else a read-only one is allowed, and any other follows the service. */
export function rulesOf(service: ServiceRow): (tool: ListedTool) => ToolRule {
  const own = ownRulesOf(service);
  return ({ name, isReadOnly }) => own.get(name) ?? (isReadOnly ? "allow" : (service.changes as ToolRule));
}
