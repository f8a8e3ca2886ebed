import { CadreError } from "../protocol/errors.ts";

export type ApiCall = { method?: "POST" | "PATCH"; path: string; body?: object };

/** GitHub said no, and will again until something is changed. */
export class GitHubRefusal extends CadreError {
  readonly status: number;

  constructor(status: number, message: string) {
    super("invalid", message);
    this.status = status;
  }
}
