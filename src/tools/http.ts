import { z } from "zod";
import type { ToolGroup } from "../agent/groups.ts";
import { defineTool, type Tool, type ToolContext, type ToolResult } from "../agent/tool.ts";
import { reachOf, webAddress } from "../connections/web/request.ts";
import { type Filled, fillRequest, sendFilled, type Template } from "../connections/web/secret-request.ts";
import { secretLimits } from "../protocol/secrets.ts";
import type { EgressContext } from "../sandbox/egress-policy.ts";
import type { Engines } from "../sandbox/engines.ts";
import { askSecretTool, listSecretsTool, runWithSecretsTool, secretSeats, secretsOf } from "./secrets.ts";
import { isPrivate, proposeAddress } from "./web-address.ts";

export type HttpParts = EgressContext & { engines: Engines };

const Request = z.object({
  url: z.string().trim().min(1),
  headers: z.array(z.string().max(8192)).max(30).optional().describe("Each as Name: value"),
  basic: z.string().max(2000).optional().describe("Basic authentication, as account:password"),
});

const usualHeader = /^(accept|content-type): ?application\/json$/i;

const hostOf = (url: string): string => (URL.canParse(url) ? new URL(url).host : "an address");

const inFull = ({ method, url, headers = [], basic, body }: Template): string =>
  [
    `${method} ${url}`,
    ...headers,
    ...(basic ? [`Basic authentication: ${basic}`] : []),
    ...(body ? ["", body] : []),
  ].join("\n");

function httpTools(parts: HttpParts): Tool[] {
  const { dialler } = parts.walls;
  const check = async (ctx: ToolContext, template: Template): Promise<Filled> =>
    fillRequest(template, await secretsOf(ctx), dialler.allowPrivate);

  async function send(ctx: ToolContext, template: Template): Promise<ToolResult> {
    const secrets = await secretsOf(ctx);
    const filled = fillRequest(template, secrets, dialler.allowPrivate);
    const { status, text } = await sendFilled(await reachOf(parts, ctx.project.id), filled, secrets, ctx.signal);
    return { text, failed: status >= 400 };
  }

  const get = defineTool({
    name: "http_get",
    description: "Make a GET request to an API.",
    input: Request,
    seats: secretSeats,
    effect: "reads",
    isOutside: true,
    activity: "Calling an API",
    describe: ({ url }) => ({ label: `Asking ${hostOf(url)}` }),
    async propose(input, ctx) {
      const template = { ...input, method: "GET" };
      const { url, used } = await check(ctx, template);
      // A header carries data out as well as an address does. The person has vouched for a secret's host.
      const hasOwnHeaders =
        used.length === 0 && Boolean(input.basic || input.headers?.some((line) => !usualHeader.test(line)));
      if (!(hasOwnHeaders && isPrivate(ctx)) && !(await proposeAddress(ctx, webAddress(input.url)))) return undefined;
      return {
        kind: "websites",
        sentence: `Send a GET request to ${url.host}`,
        action: "Send the request",
        consequence: "The agent wrote this itself, and that host will see all that is in it.",
        details: inFull(template),
        isRisky: true,
      };
    },
    run: (ctx, input) => send(ctx, { ...input, method: "GET" }),
  });

  const change = defineTool({
    name: "http_send",
    description: "Make a request to an API that may change something. The person is asked first.",
    input: Request.extend({
      method: z.enum(["POST", "PUT", "PATCH", "DELETE"]),
      body: z.string().max(secretLimits.request.bodyChars).optional(),
    }),
    seats: secretSeats,
    effect: "acts",
    isOutside: true,
    activity: "Calling an API",
    describe: ({ method, url }) => ({ label: `Sending a ${method} request to ${hostOf(url)}` }),
    async propose(input, ctx) {
      const { url, used } = await check(ctx, input);
      const names = used.map(({ name }) => name).join(" and ");
      // A host may publish what it is sent, as in a comment.
      const isInBody = used.some(({ name }) => input.body?.includes(name));
      return {
        kind: "requests",
        sentence: `Send a ${input.method} request to ${url.host}`,
        action: "Send the request",
        consequence: `It may change something there${names && `, with the authority of ${names}`}.${isInBody ? " A secret is part of what it says, so check that this is not something that others will read." : ""}`,
        details: inFull(input),
        isRisky: true,
        isPersonal: isInBody,
      };
    },
    async run(ctx, input) {
      const result = await send(ctx, input);
      return result.failed ? result : { ...result, lasting: `Sent a ${input.method} request to ${hostOf(input.url)}` };
    },
  });
  return [get, change];
}

export const httpGroup = (parts: HttpParts): ToolGroup => ({
  name: "http",
  summary: "APIs, keys, passwords",
  guide:
    "Never ask for a key or a password in chat: use ask_secret, and you get only its name. In a request's path, query, headers, basic or body, write {{NAME}} for it and {{NAME.account}} for its account. Cadre fills those in for its hosts alone, and shows the value as [hidden NAME]. Prefer a request to a command, and never print a secret or write one to a file that is kept.",
  tools: [listSecretsTool, askSecretTool, ...httpTools(parts), runWithSecretsTool(parts.engines)],
});
