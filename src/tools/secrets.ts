import { z } from "zod";
import { personAudience } from "../access/rights.ts";
import { defineCardTool, defineTool, type Seat, type Tool, type ToolContext } from "../agent/tool.ts";
import { hasTypedKey, listHiddenKeys } from "../chat/keys.ts";
import { openSecrets, requireRightToReplace, requireSecretAudience, secretNamed } from "../chat/secrets.ts";
import { requireSecret } from "../connections/web/secret-request.ts";
import { CadreError } from "../protocol/errors.ts";
import { actingModes } from "../protocol/modes.ts";
import { type OpenSecret, SecretHosts, SecretName, secretLimits } from "../protocol/secrets.ts";
import type { Engines } from "../sandbox/engines.ts";
import { ProcessName, startProcess } from "./background.ts";
import { proposeCommand, runCommand, TimeoutSeconds } from "./run-command.ts";
import { filesFor } from "./scope.ts";

export const secretSeats: Seat[] = ["ceo", "chat", "run", "delegate"];

export const secretsOf = (ctx: ToolContext): Promise<OpenSecret[]> => openSecrets(ctx, ctx.actor, ctx.conversation);

export const listSecretsTool = defineTool({
  name: "list_secrets",
  description: "List the secrets that can be used here, with their hosts.",
  input: z.object({}),
  seats: secretSeats,
  effect: "reads",
  activity: "Listing the secrets",
  async run(ctx) {
    const bound = (await secretsOf(ctx)).map(
      ({ name, hosts, account, forCommands }) =>
        `${name}: for ${hosts.join(", ")}${account ? "; has an account" : ""}${forCommands ? "; commands may have it" : ""}`,
    );
    const isPrivate = ctx.conversation.audience === personAudience(ctx.actor.id);
    const typed = isPrivate ? await listHiddenKeys(ctx.store, ctx.actor) : [];
    return (
      [...bound, ...typed.map(({ name }) => `${name}: typed into chat; bind it with ask_secret`)].join("\n") || "None."
    );
  },
});

export const askSecretTool = defineCardTool({
  name: "ask_secret",
  description:
    "Ask the person for a key, or with signIn an account and password, and wait. hosts are the only ones that it will be sent to.",
  input: z.object({
    name: SecretName,
    hosts: SecretHosts,
    reason: z.string().trim().min(1).max(500).describe("What it is for, and where to find it"),
    signIn: z.boolean().optional(),
    forCommands: z.boolean().optional(),
  }),
  seats: secretSeats,
  activity: "Asking you for a secret",
  async card({ signIn, ...asked }, { store, actor, conversation, project, hasReadOutsideText }) {
    const audience = await requireSecretAudience(store.read, actor, conversation);
    const before = await secretNamed(store.read, audience, asked.name);
    if (before) requireRightToReplace(actor, before);
    const isTyped = !before && (await hasTypedKey(store.read, actor, asked.name));
    return {
      text: `Asks for ${signIn ? "an account and password" : "a key"}, to keep as ${asked.name}`,
      ask: {
        kind: "secret",
        ...asked,
        hasAccount: signIn,
        project: audience === personAudience(actor.id) ? undefined : project.key,
        hostsBefore: before ? JSON.parse(before.hosts) : undefined,
        isTyped,
        afterOutsideText: hasReadOutsideText,
      },
    };
  },
});

type Lending = { secrets: string[]; background?: string };

async function requireLendable(
  ctx: ToolContext,
  engines: Engines,
  { secrets, background }: Lending,
): Promise<OpenSecret[]> {
  if ((await engines.kind()) === "builtin")
    throw new CadreError("invalid", "The built-in engine has no network, so a command has no use for a secret.");
  if (background && secrets.length > 0 && ctx.hasReadOutsideText)
    throw new CadreError("forbidden", "This turn has read outside text, so a secret lasts for one command only.");
  const usable = await secretsOf(ctx);
  return [...new Set(secrets)].sort().map((name) => {
    const secret = requireSecret(usable, name);
    if (secret.forCommands) return secret;
    throw new CadreError(
      "forbidden",
      `${name} is not given to commands. Use http_get or http_send, or the person can allow it in Settings → Secrets.`,
    );
  });
}

export const runWithSecretsTool = (engines: Engines): Tool =>
  defineTool({
    name: "run_with_secrets",
    description:
      "Run a bash command with these secrets as variables, such as $NAME and $NAME_ACCOUNT. background is a name under which to start it as start_process does.",
    input: z.object({
      command: z.string().min(1),
      secrets: z.array(SecretName).max(secretLimits.inCommand),
      background: ProcessName.optional(),
      timeoutSeconds: TimeoutSeconds.optional(),
    }),
    seats: ["run", "delegate"],
    modes: actingModes,
    effect: "acts",
    activity: "Running a command",
    describe: ({ command, secrets }) => ({ label: `Running a command with ${secrets.join(", ")}`, command }),
    async propose(input, ctx) {
      if (input.secrets.length === 0) return proposeCommand(input, ctx);
      const secrets = await requireLendable(ctx, engines, input);
      const hosts = [...new Set(secrets.flatMap((secret) => secret.hosts))].join(", ");
      const warning = ctx.hasReadOutsideText
        ? " This turn has read text from outside, which may be where it came from."
        : "";
      return {
        kind: "secrets",
        sentence: `Give ${secrets.map(({ name }) => name).join(" and ")} to a command`,
        action: "Run the command",
        consequence: `It can reach only ${hosts}, and its output is masked. A command that is written to disguise a secret can still show it to the agent.${warning}`,
        command: input.command,
        isRisky: true,
        isPersonal: ctx.hasReadOutsideText,
      };
    },
    async run(ctx, input) {
      const secrets = await requireLendable(ctx, engines, input);
      const checkout = await filesFor(ctx);
      await checkout.lend(secrets);
      const result = await (input.background
        ? startProcess(ctx, checkout, { ...input, name: input.background }, true)
        : runCommand(ctx, checkout, input, true));
      if (secrets.length === 0) return result;
      const next = ctx.hasReadOutsideText
        ? "Your next step gets a new sandbox, without ignored files."
        : "This sandbox now reaches only those secrets' hosts. When your turn waits or reads outside text, it is replaced by one without ignored files. To have that now, and the usual network, call this with other secrets or none.";
      return { ...result, text: `${result.text}\n[${next}]` };
    },
  });
