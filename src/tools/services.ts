import { Readable } from "node:stream";
import { z } from "zod";
import type { ToolGroup } from "../agent/groups.ts";
import { defineTool, everySeat, type Proposal, type Tool, type ToolContext, type ToolResult } from "../agent/tool.ts";
import { needsApproval } from "../chat/approvals.ts";
import { keepFile, shareFile } from "../chat/attachments.ts";
import { type ServiceRow, slugOf } from "../connections/services/directory.ts";
import { type ListedTool, type Listing, rulesOf, storedListing } from "../connections/services/listing.ts";
import type { Outcome } from "../connections/services/outcome.ts";
import type { Services } from "../connections/services/services.ts";
import type { Caller } from "../connections/services/sessions.ts";
import { isOpenToOthers, isOverheard, servicesAt, servicesLatelyAt } from "../connections/services/uses.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Attachment, StoredFile } from "../protocol/files.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { Store } from "../store/store.ts";
import { describeArguments, describeTools, matching, noteOn, type OfferedTool } from "./service-words.ts";

export type ServiceParts = { store: Store; services: Services };

const groupName = "services";

const CallInput = z.object({
  service: z.string().max(100),
  tool: z.string().max(200),
  // It is offered as text, since not every provider takes an object of any shape. An object will do as well.
  arguments: z
    .preprocess((given) => (typeof given === "string" ? given : JSON.stringify(given)), z.string())
    .describe("A JSON object")
    .optional(),
});
type CallInput = z.output<typeof CallInput>;

const labelOf = ({ service, tool }: CallInput): string => `Using ${tool} in ${service}`;

function parseArguments(given: unknown): Record<string, unknown> {
  try {
    const parsed = typeof given === "string" ? JSON.parse(given.trim() || "{}") : (given ?? {});
    if (parsed && typeof parsed === "object" && !Array.isArray(parsed)) return parsed;
  } catch {
    // It gets the same answer as any other value that is not an object.
  }
  throw new CadreError("invalid", 'arguments must be a JSON object, such as {"query": "text"}.');
}

const callerOf = ({ project, conversation: { id, audience }, signal }: ToolContext): Caller => ({
  projectId: project.id,
  conversationId: id,
  audience,
  signal,
});

/** All that this turn may use, or the one of that name. */
async function servicesFor({ store, conversation, agent, actor }: ToolContext, name?: string): Promise<ServiceRow[]> {
  const here = await servicesAt(store, { conversation, agentId: agent.id, actorId: actor.id });
  const found = here.filter(({ slug }) => !name || slug === slugOf(name));
  if (found.length > 0) return found;
  throw new CadreError(
    "not_found",
    here.length > 0
      ? `No service ${name} is on here. These are: ${here.map((service) => service.name).join(", ")}.`
      : "No service is on here for whoever asked. A person connects one, and turns it on, under Settings → Services.",
  );
}

const serviceFor = async (ctx: ToolContext, name: string): Promise<ServiceRow> =>
  (await servicesFor(ctx, name.trim() || "with no name"))[0] as ServiceRow;

type Cleared = { tool: ListedTool; proposal?: Proposal };

/** Refuses a call that must not be made, by the tools as `listing` has them, and says what its card would be. */
async function clear(
  ctx: ToolContext,
  service: ServiceRow,
  listing: Listing,
  call: CallInput,
  onlyReads: boolean,
): Promise<Cleared> {
  const tool = listing.tools.find(({ name }) => name === call.tool);
  if (!tool) {
    const why = listing.leftOut.find(({ name }) => name === call.tool)?.why ?? "find_service_tools shows those it has.";
    throw new CadreError("not_found", `${service.name} has no tool ${call.tool} to call. ${why}`);
  }
  const rule = rulesOf(service)(tool);
  if (rule === "off") throw new CadreError("forbidden", `The owner of ${service.name} has turned ${tool.name} off.`);
  if (onlyReads && !tool.isReadOnly)
    throw new CadreError(
      "forbidden",
      `${tool.name} is not marked read-only, so it takes call_service, if you have that.`,
    );
  const { faultIn } = await import("../connections/services/arguments.ts");
  const input = parseArguments(call.arguments);
  const fault = faultIn(input, tool);
  if (fault)
    throw new CadreError("invalid", `The arguments do not fit. ${fault} The schema: ${JSON.stringify(tool.schema)}`);

  const { store, conversation } = ctx;
  const isHeard = await isOverheard(store.read, service, conversation);
  const isRisky = rule === "ask" || isHeard || (await isOpenToOthers(store.read, service, conversation));
  if (!isRisky && tool.isReadOnly) return { tool };
  const warning = isHeard ? `Another member connected ${service.name}, and may see what it is sent.\n` : "";
  const sentence = `Use ${tool.name} in ${service.name}`;
  const consequence = warning + describeArguments(input);
  return { tool, proposal: { kind: "services", sentence, action: "Use the tool", consequence, isRisky } };
}

/** The longest key that the masker knows could straddle the cut. */
const overlapChars = 12_000;
const pathBytes = 130;

/** Files are shown in the conversation. A text that is too long for the model is kept whole, and it gets the beginning. */
async function toResult(ctx: ToolContext, toolName: string, { text, files, failed }: Outcome): Promise<ToolResult> {
  const { store, actor, origin } = ctx;
  const stem = toolName.replace(/\W+/g, "-").slice(0, 40);
  const save = (name: string, bytes: Buffer): Promise<StoredFile> =>
    ctx.files.save(actor, name, Readable.from([bytes]));
  const room = Math.max(200, ctx.resultBytes - (files.length + 1) * pathBytes);
  const lines = [text];
  if (Buffer.byteLength(text) > room) {
    const whole = await save(`${stem}.txt`, Buffer.from(text));
    const [kept] = await store.write((tx) => keepFile(tx, origin.conversationId, whole));
    lines[0] = Buffer.from(maskKeys(text.slice(0, room + overlapChars))).toString("utf8", 0, room);
    lines.push(`[Cut short. read_file has all of it: ${kept?.path}]`);
  }
  const attachments: Attachment[] = [];
  for (const { extension, bytes } of files.filter((file) => file.bytes.length > 0)) {
    const file = await save(`${stem}.${extension}`, bytes);
    attachments.push(...(await store.write((tx) => shareFile(tx, origin, file))));
  }
  lines.push(...attachments.map(({ path }) => `[Shown in the conversation: ${path}]`));
  return {
    text: lines.filter(Boolean).join("\n") || "It answered with nothing.",
    attachments: attachments.length > 0 ? attachments : undefined,
    failed,
  };
}

export function servicesGroup({ store, services }: ServiceParts): ToolGroup {
  /** The stored list, so that finding tools waits for no server. */
  const listingOf = async (ctx: ToolContext, service: ServiceRow): Promise<Listing> =>
    (await storedListing(store.read, service.id)) ?? (await services.client()).list(service, callerOf(ctx));

  const find = defineTool({
    name: "find_service_tools",
    description: "List the tools of connected services, or search them by words or name to see their arguments.",
    input: z.object({ service: z.string().max(100).optional(), query: z.string().max(500).optional() }),
    seats: everySeat,
    effect: "reads",
    isOutside: true,
    activity: "Looking at connected services",
    describe: ({ service }) => ({ label: `Looking at what ${service || "connected services"} can do` }),
    async run(ctx, { service: name, query = "" }) {
      const problems: string[] = [];
      const offeredBy = async (service: ServiceRow): Promise<OfferedTool[]> => {
        const ruleOf = rulesOf(service);
        // One that has never worked is tried again only by name, so that it does not hold up every search.
        if (!name && service.problem && service.toolCount === null) {
          problems.push(`${service.name} could not be used when last tried. ${service.problem}`);
          return [];
        }
        const { tools } = await listingOf(ctx, service).catch((error) => {
          if (!(error instanceof CadreError)) throw error;
          problems.push(error.message);
          return { tools: [] };
        });
        return tools.flatMap((tool) => (ruleOf(tool) === "off" ? [] : { ...tool, service: service.name }));
      };
      const all = (await Promise.all((await servicesFor(ctx, name)).map(offeredBy))).flat();
      const found = matching(all, query);
      const lines = [
        ...problems,
        query.trim() && found.length === 0 && all.length > 0 ? "No tool matches that. These are all:" : "",
        describeTools(found.length > 0 ? found : all, ctx.resultBytes, found.length > 0),
      ];
      return { text: lines.filter(Boolean).join("\n") || "There are no tools to use.", loaded: groupName };
    },
  });

  const calling = (name: string, effect: "reads" | "acts", description: string): Tool =>
    defineTool({
      ...{ name, description, effect },
      input: CallInput,
      seats: everySeat,
      isOutside: true,
      activity: "Using a connected service",
      describe: (call) => ({ label: labelOf(call) }),
      async propose(call, ctx) {
        const service = await serviceFor(ctx, call.service);
        return (await clear(ctx, service, await listingOf(ctx, service), call, effect === "reads")).proposal;
      },
      async run(ctx, call) {
        const { turnId = "", callId } = ctx.origin;
        let lasting: string | undefined;
        // The server may have changed the tool since the call was let through.
        async function choose(listing: Listing): Promise<ListedTool> {
          const service = await serviceFor(ctx, call.service);
          const { tool, proposal } = await clear(ctx, service, listing, call, effect === "reads");
          const asked = proposal && { ...proposal, turnId, callId, inRun: ctx.conversation.kind === "run" };
          if (asked && (await needsApproval(store.read, asked)))
            throw new CadreError("conflict", `${tool.name} has changed and now needs approval. Send the call again.`);
          if (!tool.isReadOnly) lasting = labelOf(call);
          return tool;
        }
        const input = parseArguments(call.arguments);
        const client = await services.client();
        const outcome = await client.call(await serviceFor(ctx, call.service), callerOf(ctx), { input, choose });
        return { ...(await toResult(ctx, call.tool, outcome)), lasting: outcome.failed ? undefined : lasting };
      },
    });

  return {
    name: groupName,
    summary: "apps connected by MCP",
    guide: "Find a tool and its arguments with find_service_tools before you call it.",
    tools: [
      find,
      calling("read_service", "reads", "Call a connected service's tool that is marked read-only."),
      calling(
        "call_service",
        "acts",
        "Call any other tool of a connected service. Cadre asks the person first, if need be.",
      ),
    ],
    withNote: find,
    async note({ conversation, agent, ref }) {
      const actorId = ref?.actorId ?? conversation.audience.replace(/^\w+:/, "");
      return noteOn(await servicesLatelyAt(store, { conversation, agentId: agent.id, actorId }));
    },
  };
}
