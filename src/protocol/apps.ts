import { z } from "zod";
import { ApprovalMode } from "./cards.ts";
import { Timestamp } from "./common.ts";
import { ProjectKey } from "./org.ts";

export const Mode = z.enum(["assistant", "coworker"]);

const Token = z
  .string()
  .trim()
  .max(500)
  .regex(/^[\x21-\x7e]+$/, "Paste the token alone, with no spaces");

/** Once an app is set up, a token that is left out stays as it is. */
export const BridgeChange = z.strictObject({
  botToken: Token.optional(),
  appToken: Token.optional(),
  apiUrl: z.url({ protocol: /^https?$/ }).optional(),
  modes: z.array(Mode).min(1).optional(),
});
export type BridgeChange = z.infer<typeof BridgeChange>;

export const BridgeStatus = z.object({
  app: z.string(),
  label: z.string(),
  state: z.enum(["off", "connecting", "connected", "reconnecting", "failed"]),
  /** Why it is not connected, or a caution while it is. */
  problem: z.string().optional(),
  /** The last thing that went wrong, even if it has passed. */
  lastError: z.object({ text: z.string(), at: Timestamp }).optional(),
  modes: z.array(Mode),
  bot: z.object({ name: z.string(), startUrl: z.string().optional(), inviteUrl: z.string().optional() }).optional(),
  tokens: z.array(z.object({ field: z.string(), label: z.string(), placeholder: z.string() })),
  steps: z.array(z.object({ text: z.string(), paste: z.string().optional() })),
  idHint: z.string(),
});
export type BridgeStatus = z.infer<typeof BridgeStatus>;

export const NewIdentity = z.object({
  app: z.string().max(40),
  externalId: z
    .string()
    .trim()
    .regex(/^[\w.:-]{1,100}$/, "Give the account's id, not its name"),
});
export type NewIdentity = z.infer<typeof NewIdentity>;

export const Identity = z.object({ app: z.string(), externalId: z.string(), name: z.string().nullable() });
export type Identity = z.infer<typeof Identity>;

export const LinkCode = z.object({ code: z.string(), expiresAt: Timestamp });
export type LinkCode = z.infer<typeof LinkCode>;

export const Channel = z.object({
  id: z.string(),
  app: z.string(),
  chatId: z.string(),
  title: z.string(),
  /** `pending` waits for an admin, `left` means that the bot was removed, and `refused` that an admin said no. */
  status: z.enum(["pending", "active", "left", "refused"]),
  projects: z.array(z.string()),
  monthlyUsd: z.number(),
  spentMicros: z.number(),
  approvals: ApprovalMode,
  /** The channel itself, whose `topicId` is empty, and each topic that has been talked in. */
  topics: z.array(z.object({ topicId: z.string(), title: z.string(), roomId: z.string().nullable() })),
});
export type Channel = z.infer<typeof Channel>;

/** Only what is sent changes. Binding a topic to a room also links that room's project. */
export const ChannelChange = z.strictObject({
  status: z.enum(["active", "refused"]).optional(),
  projects: z.array(ProjectKey).max(200).optional(),
  monthlyUsd: z.number().min(0).max(1_000_000).optional(),
  approvals: ApprovalMode.optional(),
  bind: z.strictObject({ topicId: z.string().max(100).default(""), roomId: z.string().nullable() }).optional(),
});
export type ChannelChange = z.infer<typeof ChannelChange>;

/** A chat app in which the caller has a private chat with the bot, so that results can be sent there. */
export const ReachableApp = z.object({ app: z.string(), label: z.string() });
export type ReachableApp = z.infer<typeof ReachableApp>;
