import { CadreError } from "../../protocol/errors.ts";
import { serviceLimits } from "../../protocol/services.ts";
import type { EgressContext } from "../../sandbox/egress-policy.ts";
import type { Engines } from "../../sandbox/engines.ts";
import type { Pool } from "../../sandbox/pool.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { unlessAborted } from "../../store/patience.ts";
import { type Access, unseal } from "./credentials.ts";
import type { ServiceRow } from "./directory.ts";
import { openPiped } from "./piped.ts";
import { openRemote } from "./remote.ts";
import type { Session } from "./session.ts";
import { Grants, type SignInContext } from "./sign-in.ts";

export type SessionsContext = SignInContext & EgressContext & { pool: Pool; engines: Engines; version: string };

/** Who a session is for. A server may remember what it was told, so no two audiences share one. */
export type Caller = { projectId: string; audience: string; conversationId?: string; signal: AbortSignal };

type Shared = {
  serviceId: string;
  opening: Promise<Session>;
  session?: Session;
  users: number;
  /** Aborted when nobody has used it for `lingerMs`. */
  left: AbortController;
  lingerMs: number;
  idle?: NodeJS.Timeout;
};

const noPrograms =
  "It is a program, and the built-in engine runs none. An admin can choose Docker under Settings → Sandbox.";

/** Opens connections when they are wanted, shares them between calls, and lets go of them when they are idle. */
export class Sessions {
  readonly #ctx: SessionsContext;
  readonly #grants: Grants;
  readonly #shared = new Map<string, Shared>();
  /** A server stays up in its sandbox between claims, until the pool ends that. */
  readonly #inSandboxes = new WeakMap<Sandbox, Session>();

  constructor(ctx: SessionsContext) {
    this.#ctx = ctx;
    this.#grants = new Grants(ctx);
  }

  async use<T>(service: ServiceRow, caller: Caller, work: (session: Session) => Promise<T>): Promise<T> {
    const { projectId, audience, conversationId, signal } = caller;
    const key = [service.id, service.version, audience, ...(service.command ? [projectId, conversationId] : [])].join();
    const known = this.#shared.get(key);
    const shared = known && !known.session?.ending.aborted ? known : this.#open(service, caller);
    const leave = (): void => {
      if (this.#shared.get(key) === shared) this.#shared.delete(key);
      shared.left.abort();
    };
    this.#shared.set(key, shared);
    clearTimeout(shared.idle);
    shared.users++;
    try {
      shared.session = await unlessAborted(shared.opening, signal);
      return await work(shared.session);
    } finally {
      if (--shared.users === 0) {
        if (shared.lingerMs > 0 && shared.session?.ending.aborted === false)
          shared.idle = setTimeout(leave, shared.lingerMs).unref();
        else leave();
      }
    }
  }

  /** Ends one service's connections and sandboxes, or with no id everyone's. */
  hangUp(serviceId?: string): void {
    const why = new CadreError("conflict", "It was changed or removed meanwhile.");
    for (const shared of this.#shared.values())
      if (!serviceId || shared.serviceId === serviceId)
        shared.opening.then(
          (session) => session.end(why),
          () => {},
        );
    for (const place of this.#ctx.pool.places)
      if (place.lastHolder?.audience.startsWith(`service:${serviceId}:`)) place.end();
  }

  async close(): Promise<void> {
    this.hangUp();
    await this.#grants.settled();
  }

  #open(service: ServiceRow, caller: Caller): Shared {
    const left = new AbortController();
    const opening = service.command
      ? this.#openInSandbox(service, service.command, caller, left.signal)
      : this.#openRemote(service, left.signal);
    return { serviceId: service.id, opening, users: 0, left, lingerMs: service.command ? 0 : serviceLimits.idleMs };
  }

  async #accessOf({ id }: ServiceRow): Promise<Access> {
    const access = await unseal(this.#ctx.vault, this.#ctx.store.read, id, "access");
    if (!access) throw new CadreError("not_found", "Its address and keys are gone. Connect it again.");
    return access;
  }

  async #openRemote(service: ServiceRow, left: AbortSignal): Promise<Session> {
    const access = await this.#accessOf(service);
    const grant = await unseal(this.#ctx.vault, this.#ctx.store.read, service.id, "grant");
    left.throwIfAborted();
    const remote = openRemote(this.#ctx, { access, grant, renew: (spent) => this.#grants.after(service, spent) });
    left.addEventListener("abort", remote.farewell);
    return remote.session;
  }

  /** The sandbox is claimed only while a call is under way, and never serves an agent's commands. */
  async #openInSandbox(service: ServiceRow, command: string, caller: Caller, left: AbortSignal): Promise<Session> {
    const { engines, pool } = this.#ctx;
    const { projectId } = caller;
    if ((await engines.kind()) === "builtin") throw new CadreError("invalid", noPrograms);
    const access = await this.#accessOf(service);
    const { sandbox, release } = await pool.claim({
      projectId,
      audience: `service:${service.id}:${service.version}:${caller.audience}`,
      lane: "service",
      isOutsider: true,
      signal: left,
      onProgress() {},
    });
    if (left.aborted) release();
    left.throwIfAborted();
    left.addEventListener("abort", release);
    const running = this.#inSandboxes.get(sandbox);
    if (running && !running.ending.aborted) return running;
    const session = openPiped(this.#ctx, { sandbox, projectId, command, access });
    this.#inSandboxes.set(sandbox, session);
    return session;
  }
}
