import { EventEmitter, once } from "node:events";
import type { Tokens } from "../protocol/meter.ts";
import type { Price } from "../protocol/models.ts";
import { newId } from "../store/ids.ts";
import { insert } from "../store/insert.ts";
import type { Store, Tx } from "../store/store.ts";
import { admit } from "./admission.ts";
import { isNear, raiseAlert } from "./alerts.ts";
import { orgBudget, requireUnpaused, scopedBudgets } from "./budget.ts";
import { today } from "./calendar.ts";
import { recordCharge, recordSearches, type Scopes } from "./ledger.ts";
import { costOf, type Fee, ratesFor, uncached, worstRatesFor } from "./pricing.ts";
import { type Ceiling, ceilingsOf, measure, requestCeilings } from "./standings.ts";
import { budgetSpent } from "./wording.ts";

export type PlannedCall = {
  model: string;
  /** For a call that is not billed by the token: its input counts these, and its price is for a million of them. */
  unit?: "seconds";
  price: Price;
  /** An upper bound. */
  inputTokens: number;
  outputTokens: number;
  fee?: Fee;
  scopes: Scopes;
  /** Who goes first when calls wait for room. */
  lane: "chat" | "run";
};

export type Hold = {
  /** The output limit that the call must send: less than was asked when the budget is nearly spent. */
  outputTokens: number;
  /** Charges the call, or with `null` frees the hold of one that the provider never took on. */
  settle(usage: { tokens: Tokens; estimated: boolean; searches?: number } | null): Promise<void>;
};

type Settlement = (tx: Tx) => Promise<void>;

/** Every model call reserves its worst case here first, which is what makes a budget a ceiling. */
export class Meter {
  readonly #store: Store;
  readonly #room = new EventEmitter().setMaxListeners(0);
  /** Settlements that could not be written, as on a full disk. No call is made until they are. */
  readonly #owed = new Set<Settlement>();
  /** Scopes that calls have been seen to bring within reach of a warning. Settling spends no time on the others. */
  readonly #watched = new Set<string>();
  #changes = 0;

  constructor(store: Store) {
    this.#store = store;
    store.subscribe((event) => {
      if (event.type === "changed" && event.resource === "budget") this.#wakeWaiters();
    });
  }

  /** Waits for calls in flight if they are all that stands in the way; each of those has a deadline of its own. */
  async reserve(call: PlannedCall, signal: AbortSignal, onWait: () => void): Promise<Hold> {
    for (;;) {
      for (const settlement of this.#owed) await this.#settle(settlement);
      const changesBefore = this.#changes;
      const hold = await this.#tryReserve(call);
      if (hold) return hold;
      onWait();
      if (this.#changes === changesBefore) await once(this.#room, call.lane, { signal });
    }
  }

  /** Nobody knows what the calls in flight at a crash used, so each is charged its whole reservation. */
  async chargeAbandoned(): Promise<void> {
    const day = await today(this.#store);
    await this.#store.write(async (tx) => {
      for (const { micros, inputTokens, outputTokens, rates, ...row } of await tx.db.reservation.findMany()) {
        await recordCharge(tx, {
          ...row,
          tokens: uncached(inputTokens, outputTokens),
          rates: JSON.parse(rates),
          estimated: true,
          day,
        });
        const fees = Number(micros) - costOf(uncached(inputTokens, outputTokens), JSON.parse(rates));
        if (fees > 0) await recordSearches(tx, { ...row, estimated: true, day }, 1, fees);
      }
      await tx.db.reservation.deleteMany();
    });
  }

  /** The narrowest first, since a refusal names the first that has no room. */
  async #ceilingsOver({ scopes, unit }: PlannedCall): Promise<Ceiling[]> {
    const store = this.#store;
    const [org, { byScope, hasByRequest }] = await Promise.all([orgBudget.get(store), scopedBudgets(store)]);
    const request = hasByRequest ? await store.read.request.findUnique({ where: { id: scopes.requestId } }) : null;
    const own = [
      ...(request?.automationId ? [`automation:${request.automationId}`] : []),
      ...(request ? [`actor:${request.actorId}`] : []),
      `agent:${scopes.agentId}`,
      `project:${scopes.projectId}`,
    ];
    const ceilings = [
      ...own.flatMap((scope) => ceilingsOf(scope, byScope.get(scope))),
      ...ceilingsOf("org", org),
      ...requestCeilings(request?.rootId ?? scopes.requestId, org),
    ];
    return unit ? ceilings.filter((ceiling) => ceiling.unit === "usd") : ceilings;
  }

  async #tryReserve(call: PlannedCall): Promise<Hold | null> {
    const { model, unit, price, inputTokens, scopes } = call;
    const id = newId();
    await requireUnpaused(this.#store);
    const [ceilings, day] = await Promise.all([this.#ceilingsOver(call), today(this.#store)]);
    const worst = worstRatesFor(price, inputTokens);
    const admission = await this.#store.write(async (tx) => {
      const { db } = tx;
      const standings = await measure(db, ceilings, day);
      const decided = admit(call, worst, standings);
      if (decided.verdict === "refuse") await raiseAlert(tx, decided.standing, "spent", day, scopes.conversationId);
      if (decided.verdict !== "go") return decided;
      for (const standing of standings) {
        const more = standing.unit === "usd" ? decided.micros : inputTokens + decided.outputTokens;
        if (isNear(standing, standing.held + more)) this.#watched.add(standing.scope);
      }
      const { micros, outputTokens } = decided;
      await insert(db, "Reservation", {
        id,
        micros,
        model,
        unit,
        rates: JSON.stringify(worst),
        inputTokens,
        outputTokens,
        ...scopes,
      });
      return decided;
    });
    if (admission.verdict === "refuse") throw await budgetSpent(this.#store.read, admission.standing, day);
    if (admission.verdict === "wait") return null;

    return {
      outputTokens: admission.outputTokens,
      settle: (usage) =>
        this.#settle(async (tx) => {
          const open = await tx.db.$executeRaw`DELETE FROM "Reservation" WHERE "id" = ${id}`;
          if (!open || !usage) return;
          const { tokens, estimated, searches } = usage;
          const { input, cacheRead, cacheWrite } = tokens;
          const settledOn = await today(this.#store);
          const bill = { ...scopes, model, estimated, day: settledOn };
          await recordCharge(tx, {
            id,
            unit,
            rates: ratesFor(price, input + cacheRead + cacheWrite),
            tokens,
            ...bill,
          });
          if (call.fee && searches) await recordSearches(tx, bill, searches, call.fee.micros);
          const watched = ceilings.filter(({ scope }) => this.#watched.has(scope));
          for (const standing of await measure(tx.db, watched, settledOn))
            if (isNear(standing)) await raiseAlert(tx, standing, "near", settledOn);
        }),
    };
  }

  async #settle(settlement: Settlement): Promise<void> {
    try {
      await this.#store.write(settlement);
      this.#owed.delete(settlement);
    } catch (error) {
      this.#owed.add(settlement);
      throw error;
    } finally {
      this.#wakeWaiters();
    }
  }

  #wakeWaiters(): void {
    this.#changes++;
    this.#room.emit("chat");
    this.#room.emit("run");
  }
}
