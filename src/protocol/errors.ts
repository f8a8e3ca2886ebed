import { z } from "zod";

/** Every kind of refusal, with the HTTP status that it answers as. */
export const errorStatus = {
  invalid: 400,
  unauthenticated: 401,
  budget_spent: 402,
  hours_spent: 402,
  org_paused: 409,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  no_model: 409,
  no_price: 409,
  too_large: 413,
  limit_reached: 429,
  internal: 500,
  provider_failed: 502,
  sandbox_unavailable: 503,
} as const;

export type ErrorCode = keyof typeof errorStatus;

/** A refusal or failure whose message a person or a model can act on. It never holds a secret. */
export class CadreError extends Error {
  override readonly name = "CadreError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const ErrorBody = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
export type ErrorBody = z.infer<typeof ErrorBody>;

/** Says what is wrong with some input, field by field, in one line. */
export function describeIssues(issues: readonly { path: readonly PropertyKey[]; message: string }[]): string {
  return issues.map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message)).join("; ");
}
