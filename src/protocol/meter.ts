import { z } from "zod";
import { ProjectKey } from "./org.ts";

const Dollars = z.number().min(0).max(1_000_000);
const TokenCount = z.number().int().min(0).max(1e13);

/** Any of these may be set together. A token budget counts input, cached and output tokens alike. */
export const Limits = z
  .strictObject({
    dailyUsd: Dollars,
    weeklyUsd: Dollars,
    monthlyUsd: Dollars,
    dailyTokens: TokenCount,
    weeklyTokens: TokenCount,
    monthlyTokens: TokenCount,
  })
  .partial();
export type Limits = z.infer<typeof Limits>;

/** The org always has a ceiling in dollars, for the month and for each request. */
export const Budget = Limits.extend({
  monthlyUsd: Dollars,
  perRequestUsd: Dollars,
  perRequestTokens: TokenCount.optional(),
});
export type Budget = z.infer<typeof Budget>;

/** What is left out stays as it is, and `null` lifts a limit. Strict, since a misspelt field would change nothing without a word. */
export const LimitsChange = z.strictObject({
  dailyUsd: Dollars.nullish(),
  weeklyUsd: Dollars.nullish(),
  monthlyUsd: Dollars.nullish(),
  dailyTokens: TokenCount.nullish(),
  weeklyTokens: TokenCount.nullish(),
  monthlyTokens: TokenCount.nullish(),
});
export type LimitsChange = z.infer<typeof LimitsChange>;

export const ChannelLimitsChange = LimitsChange.extend({ monthlyUsd: Dollars.optional() });

export const BudgetChange = ChannelLimitsChange.extend({
  perRequestUsd: Dollars.optional(),
  perRequestTokens: TokenCount.nullish(),
});
export type BudgetChange = z.infer<typeof BudgetChange>;

export const Period = z.enum(["day", "week", "month"]);
export type Period = z.infer<typeof Period>;

/** One limit as it stands. For the unit `usd`, `limit` and `spent` are micro-dollars. */
export const BudgetStanding = z.object({
  scope: z.enum(["org", "project", "agent", "channel"]),
  project: z.string().optional(),
  agent: z.string().optional(),
  channelId: z.string().optional(),
  /** As it opens a sentence, such as "WEB's weekly budget". */
  name: z.string(),
  period: Period,
  unit: z.enum(["usd", "tokens"]),
  limit: z.number(),
  spent: z.number(),
  /** `near` from 80%. `spent` once it has refused a call, which it does a little before the limit. */
  level: z.enum(["fine", "near", "spent"]),
  /** The day on which it starts afresh. */
  renewsOn: z.string(),
});
export type BudgetStanding = z.infer<typeof BudgetStanding>;

export const TimeZone = z
  .string()
  .max(64)
  .refine((timeZone) => {
    try {
      return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
    } catch {
      return false;
    }
  }, "Name a time zone, such as Europe/Berlin");

/** While it is paused no model is called and no task moves. Days, weeks and months turn in `timeZone`. */
export const OrgState = z.strictObject({ paused: z.boolean(), timeZone: TimeZone });
export type OrgState = z.infer<typeof OrgState>;

export const Hours = z.strictObject({ monthlyHours: z.number().min(0).max(1_000_000) });
export type Hours = z.infer<typeof Hours>;

/** `projects` and `months` are newest or largest first, and hold only what the caller may see. */
export const HoursReport = z.object({
  monthlyHours: z.number(),
  usedSeconds: z.number(),
  isSpent: z.boolean(),
  renewsOn: z.string(),
  projects: z.array(z.object({ project: z.string().nullable(), seconds: z.number(), sandboxes: z.number() })),
  months: z.array(z.object({ month: z.string(), seconds: z.number() })),
});
export type HoursReport = z.infer<typeof HoursReport>;

/** Four buckets that do not overlap: `input` leaves out cached tokens, and `output` includes reasoning. */
export const Tokens = z.object({
  input: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  output: z.number(),
});
export type Tokens = z.infer<typeof Tokens>;

export const Spend = z.object({
  costMicros: z.number(),
  /** The part of `costMicros` charged for calls that ended without reporting their usage. */
  estimatedMicros: z.number(),
  tokens: Tokens,
});
export type Spend = z.infer<typeof Spend>;

/** This month's totals. */
export const Usage = Spend.extend({ containerSeconds: z.number() });
export type Usage = z.infer<typeof Usage>;

/** Days in the org's time zone, both included. By default it is this month so far. */
export const UsageRange = z.object({
  from: z.iso.date().optional(),
  to: z.iso.date().optional(),
  project: ProjectKey.optional(),
});
export type UsageRange = z.infer<typeof UsageRange>;

/** `key` is a day, a project's key, `KEY/handle`, a model or a task's key. It is null for what was deleted, and for "all others". */
const Share = Spend.extend({ key: z.string().nullable(), label: z.string() });
export type Share = z.infer<typeof Share>;

/** Each list adds up to `total`. Days are in order, with none left out; the others are largest first. */
export const UsageReport = z.object({
  from: z.string(),
  to: z.string(),
  timeZone: z.string(),
  total: Spend,
  /** The share of all input that was read from a cache. */
  cacheHitRate: z.number().nullable(),
  /** This month's spend, and what it comes to if the last seven days' pace holds. */
  month: z.object({ spentMicros: z.number(), forecastMicros: z.number() }),
  days: z.array(Share),
  projects: z.array(Share),
  agents: z.array(Share),
  models: z.array(Share),
  tasks: z.array(Share),
});
export type UsageReport = z.infer<typeof UsageReport>;

export const TurnCost = Spend.extend({ turnId: z.string() });
export type TurnCost = z.infer<typeof TurnCost>;
