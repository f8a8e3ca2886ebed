import { z } from "zod";
import { Timestamp } from "./common.ts";
import { covers, parseHost, spellHost, type Target } from "./egress.ts";
import { hiddenKey } from "./keys.ts";
import { ProjectKey } from "./org.ts";

export const secretLimits = {
  /** For each person, and each project. */
  inOnePlace: 100,
  /** A shorter value could not be masked without garbling everything else. */
  valueChars: { least: 6, most: 8000 },
  hosts: 20,
  inCommand: 4,
  request: { timeoutMs: 60_000, bodyChars: 100_000, answerBytes: 256 * 1024 },
} as const;

export const SecretName = z
  .string()
  .trim()
  .toUpperCase()
  .regex(/^[A-Z][A-Z\d_]{0,63}$/, "Use capitals, digits and _, as in STRIPE_KEY");

/** A host in its one spelling. A pasted address stands for its host, and a wildcard needs a whole domain below it. */
function spellBinding(text: string): string | undefined {
  const [, wildcard = "", name = ""] = /^(?:https?:\/\/)?(\*\.)?([^/]*)/i.exec(text.trim()) ?? [];
  const parsed = parseHost(name);
  if (!parsed || !/[.:]/.test(name) || (wildcard && !/\.[a-z][\w-]*$/.test(parsed.host))) return undefined;
  return wildcard + spellHost({ host: parsed.host, port: parsed.port === 443 ? undefined : parsed.port });
}

export const SecretHosts = z
  .array(
    z.string().transform((text, ctx) => {
      const host = spellBinding(text);
      // The text goes unsaid: it may be the value, pasted into the wrong field.
      if (!host) ctx.addIssue("Write a host such as api.example.com, *.example.com or example.com:8443");
      return host ?? z.NEVER;
    }),
  )
  .min(1, "Name at least one host")
  .max(secretLimits.hosts)
  .transform((hosts) => [...new Set(hosts)]);

/** A host with no port stands for HTTPS's own, and no other. */
export const isBoundTo = ({ hosts }: { hosts: string[] }, target: Target): boolean =>
  hosts.some((host) => covers(/:\d+$/.test(host) ? host : `${host}:443`, target));

const { least, most } = secretLimits.valueChars;
const isPlain = (text: string): boolean => text.isWellFormed() && !text.includes("\0");

/** `account` makes it a sign-in, whose `value` is the password. */
export const SecretFields = z.strictObject({
  value: z
    .string()
    .max(most)
    .refine((value) => value.trim().length >= least, `A secret has at least ${least} characters`)
    .refine((value) => isPlain(value) && value.trim() !== hiddenKey, "That is not the secret itself")
    .optional(),
  account: z.string().trim().min(1).max(500).refine(isPlain).optional(),
  hosts: SecretHosts,
  forCommands: z.boolean().optional(),
});
export type SecretFields = z.infer<typeof SecretFields>;

/** With no project it is the caller's own. With no value it takes that of the key of this name that they typed into chat. */
export const NewSecret = SecretFields.extend({ name: SecretName, project: ProjectKey.optional() });
export type NewSecret = z.infer<typeof NewSecret>;

export const SecretChange = SecretFields.partial();
export type SecretChange = z.infer<typeof SecretChange>;

/** All that the API ever says of a secret. `isKeeper` means that the caller entered its value. */
export const Secret = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string().optional(),
  hosts: z.array(z.string()),
  hasAccount: z.boolean(),
  forCommands: z.boolean(),
  isKeeper: z.boolean(),
  updatedAt: Timestamp,
});
export type Secret = z.infer<typeof Secret>;

/** A secret out of the vault. It exists only inside the hub, for the length of one use. */
export type OpenSecret = { name: string; value: string; account?: string; hosts: string[]; forCommands: boolean };
