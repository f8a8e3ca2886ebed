import { z } from "zod";
import { Timestamp } from "./common.ts";
import { parseHost } from "./egress.ts";

export const mailLimits = {
  recipients: 100,
  subjectChars: 500,
  bodyChars: 50_000,
  /** Drafts that wait for one person. */
  waiting: 50,
  /** With review off, the rest of a turn's e-mails wait after this many. */
  unreviewedInTurn: 10,
  found: 20,
  /** Of one message's text or HTML. */
  readBytes: 1024 * 1024,
  silenceMs: 30_000,
  /** A server may scan a message before it takes it, and giving up then leaves the send in doubt. */
  confirmMs: 2 * 60_000,
  connectionMs: 5 * 60_000,
} as const;

/** A line break would begin a header of its own. */
export const headerLine = (mostChars: number): z.ZodString =>
  z
    .string()
    .max(mostChars, `Use at most ${mostChars} characters`)
    .regex(/^(?:\t|[^\p{Cc}\p{Zl}\p{Zp}])*$/u, "This must be one line, with no line break or control character");

const Host = z
  .string()
  .trim()
  .transform((text, ctx) => {
    const parsed = parseHost(text);
    if (!parsed || parsed.port) ctx.addIssue("Write a host with no port, such as mail.example.com");
    return parsed?.host ?? z.NEVER;
  });

/** `none` is for a host and port that an admin has listed in CADRE_ALLOW_PRIVATE. */
export const MailServer = z.object({
  host: z.string(),
  port: z.number().int().min(1).max(65_535),
  security: z.enum(["tls", "starttls", "none"]),
});
export type MailServer = z.infer<typeof MailServer>;

export const MailAccount = z.object({
  address: z.string(),
  /** What recipients see beside the address. */
  name: z.string(),
  username: z.string(),
  imap: MailServer,
  smtp: MailServer,
});
export type MailAccount = z.infer<typeof MailAccount>;

export const Mailbox = z.object({ account: MailAccount.optional(), review: z.boolean() });
export type Mailbox = z.infer<typeof Mailbox>;

const GivenServer = MailServer.extend({ host: Host, security: MailServer.shape.security.default("tls") });

/** Give a preset or both servers. The password may be left out while the servers and the username stay as they are. */
export const MailboxSave = z.strictObject({
  preset: z.enum(["gmail", "fastmail"]).optional(),
  address: headerLine(254).trim(),
  name: headerLine(100).trim().optional(),
  username: headerLine(254).trim().optional(),
  password: headerLine(1000).optional(),
  imap: GivenServer.optional(),
  smtp: GivenServer.optional(),
});
export type MailboxSave = z.infer<typeof MailboxSave>;

export const MailboxChange = z.strictObject({ review: z.boolean() });

const Addresses = headerLine(400 * mailLimits.recipients);

/** Addresses are parted by commas. They are kept as typed, and checked on sending. */
export const EmailContent = z.strictObject({
  to: Addresses,
  cc: Addresses,
  bcc: Addresses,
  subject: headerLine(mailLimits.subjectChars),
  body: z.string().max(mailLimits.bodyChars, `Use at most ${mailLimits.bodyChars} characters`),
});
export type EmailContent = z.infer<typeof EmailContent>;

export const emailFields = EmailContent.keyof().options;

/** What the person saw: a stored version, or all that was on their screen. */
export const SeenEmail = z.union(
  [z.strictObject({ version: z.number().int() }), EmailContent],
  "Give the version that you saw, or all of to, cc, bcc, subject and body, with no line break but in the body",
);
export type SeenEmail = z.infer<typeof SeenEmail>;

export const Email = z.object({
  id: z.string(),
  conversationId: z.string(),
  /** `set_aside` is a draft that a restore has taken out of the log. */
  status: z.enum(["draft", "sending", "sent", "unconfirmed", "discarded", "replaced", "set_aside"]),
  version: z.number(),
  from: z.string(),
  ...EmailContent.shape,
  isReply: z.boolean(),
  /** It waits although review is off. */
  isHeld: z.boolean(),
  /** Why it was refused or is in doubt; once sent, whom it did not reach. */
  problem: z.string().optional(),
  /** Where Gmail shows it. */
  url: z.string().optional(),
  sentAt: Timestamp.optional(),
});
export type Email = z.infer<typeof Email>;
