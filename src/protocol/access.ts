import { z } from "zod";
import { Timestamp } from "./common.ts";
import { TimeZone } from "./meter.ts";

export const Role = z.enum(["owner", "admin", "member", "viewer"]);
export type Role = z.infer<typeof Role>;

/** Whose authority a piece of work carries. */
export type Actor = { id: string; name: string; role: Role | "channel" };

export const Person = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string().nullable(),
  role: Role,
  hasPassword: z.boolean(),
  /** Where their automations are, unless one says otherwise. */
  timeZone: z.string().optional(),
});
export type Person = z.infer<typeof Person>;

const Email = z.string().trim().toLowerCase().max(254).pipe(z.email());

export const SignIn = z.object({ email: Email, password: z.string().max(1024) });
export type SignIn = z.infer<typeof SignIn>;

export const AccountChange = z.object({
  name: z.string().trim().min(1).max(80).optional(),
  email: Email.optional(),
  timeZone: TimeZone.optional(),
  password: z.string().min(10, "Use at least 10 characters").max(1024).optional(),
  /** Needed to replace a password, unless this browser has just used a one-time link. */
  currentPassword: z.string().max(1024).optional(),
});
export type AccountChange = z.infer<typeof AccountChange>;

export const NewApiKey = z.object({ name: z.string().trim().min(1).max(80) });

export const ApiKey = z.object({ id: z.string(), name: z.string(), createdAt: Timestamp });
export type ApiKey = z.infer<typeof ApiKey>;

/** The key itself is shown this once: only its hash is stored. */
export const CreatedApiKey = ApiKey.extend({ key: z.string() });
export type CreatedApiKey = z.infer<typeof CreatedApiKey>;

/** What the home page is. `auto` is the CEO until there is a project, and then the dashboard. */
export const Appearance = z.strictObject({ landing: z.enum(["auto", "dashboard", "ceo"]) });
export type Appearance = z.infer<typeof Appearance>;
