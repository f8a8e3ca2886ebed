import { egressLimits } from "../protocol/egress.ts";

/** What a sandbox has reached and failed to reach, each named once, until it is told. It stays small whatever is tried. */
export class TrafficLog {
  readonly #reached = new Set<string>();
  readonly #failures = new Set<string>();
  #more = { reached: 0, failed: 0 };

  reached(host: string): void {
    if (this.#reached.size < egressLimits.named.reached) this.#reached.add(host);
    else if (!this.#reached.has(host)) this.#more.reached++;
  }

  failed(why: string): void {
    if (this.#failures.size < egressLimits.named.failed) this.#failures.add(why);
    else if (!this.#failures.has(why)) this.#more.failed++;
  }

  take(): string {
    const { reached, failed } = this.#more;
    const others = reached > 0 ? `, and others in ${reached} more connections` : "";
    const lines = [
      ...(this.#reached.size > 0 ? [`Hosts reached: ${[...this.#reached].join(", ")}${others}`] : []),
      ...this.#failures,
      ...(failed > 0 ? [`${failed} more connections were refused or failed.`] : []),
    ];
    this.#reached.clear();
    this.#failures.clear();
    this.#more = { reached: 0, failed: 0 };
    return lines.map((line) => `[${line}]\n`).join("");
  }
}
