// All that talks to servers. Its libraries are large, so `Services` imports it on first use.
import { CadreError } from "../../protocol/errors.ts";
import { maskKeys } from "../../protocol/keys.ts";
import type { Prisma } from "../../store/generated/client.ts";
import { announceService, type ServiceRow } from "./directory.ts";
import type { ListedTool, Listing } from "./listing.ts";
import type { Outcome } from "./outcome.ts";
import { NeedsSignIn } from "./remote.ts";
import { type Session, Silence } from "./session.ts";
import { type Caller, Sessions, type SessionsContext } from "./sessions.ts";

/** `choose` is given the tools as the server lists them at that moment, and picks the one to call or throws. */
export type Call = { input: Record<string, unknown>; choose(listing: Listing): Promise<ListedTool> };

/** An idle connection that turned out to be dead. Nothing has been asked of it but its tools. */
class Stale extends Error {}

/** These say nothing about the service. */
const notItsFault = ["limit_reached", "hours_spent", "conflict"];

export class ServiceClient {
  readonly sessions: Sessions;
  readonly #ctx: SessionsContext;

  constructor(ctx: SessionsContext) {
    this.#ctx = ctx;
    this.sessions = new Sessions(ctx);
  }

  list(service: ServiceRow, caller: Caller): Promise<Listing> {
    return this.#afterListing(service, caller, async (_, listing) => listing);
  }

  call(service: ServiceRow, caller: Caller, { input, choose }: Call): Promise<Outcome> {
    return this.#afterListing(service, caller, async (session, listing) => {
      const tool = await choose(listing);
      return session.call(tool, input, caller.signal).catch((error) => {
        if (!(error instanceof CadreError)) throw error;
        const isOpen = !tool.isReadOnly && error.code !== "forbidden";
        const doubt = isOpen ? " It may or may not have been done, so check before you call it again." : "";
        throw new CadreError("provider_failed", `${service.name} failed. ${error.message}${doubt}`);
      });
    });
  }

  /** Listing first proves the connection before anything is done, and keeps the stored list and state true. */
  async #afterListing<T>(
    service: ServiceRow,
    caller: Caller,
    work: (session: Session, listing: Listing) => Promise<T>,
  ): Promise<T> {
    let isListed = false;
    const attempt = (isLast: boolean): Promise<T> =>
      this.sessions.use(service, caller, async (session) => {
        const mayBeStale = session.hasWorked && !isLast;
        const listing = await session.list(caller.signal).catch((error) => {
          throw mayBeStale && !caller.signal.aborted && !(error instanceof Silence) ? new Stale() : error;
        });
        isListed = true;
        const state = { toolCount: listing.tools.length, problem: null, needsSignIn: false };
        await this.#record(service, { ...state, listing: JSON.stringify(listing) });
        return work(session, listing);
      });
    try {
      return await attempt(false).catch((error) => (error instanceof Stale ? attempt(true) : Promise.reject(error)));
    } catch (error) {
      if (isListed || caller.signal.aborted || !(error instanceof CadreError)) throw error;
      const problem = maskKeys(error.message);
      const isItsFault = !notItsFault.includes(error.code);
      if (isItsFault) await this.#record(service, { problem, needsSignIn: error instanceof NeedsSignIn });
      // Neither code ends a turn, as a lack of hours or of an engine otherwise would.
      throw new CadreError(
        isItsFault ? "provider_failed" : "conflict",
        `${service.name} cannot be used now. ${problem}`,
      );
    }
  }

  /** Most calls find all as it was, and write nothing. */
  async #record({ id, version }: ServiceRow, data: Partial<Prisma.ServiceCreateManyInput>): Promise<void> {
    const { store } = this.#ctx;
    if (await store.read.service.count({ where: { id, ...data } })) return;
    await store.write(async (tx) => {
      await tx.db.service.updateMany({ where: { id, version }, data });
      announceService(tx, id);
    });
  }
}
