import { personAudience } from "../../access/rights.ts";
import type { Actor } from "../../protocol/access.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { SignInReturn } from "../../protocol/services.ts";
import type { ServiceClient } from "./client.ts";
import { requireOwnService } from "./directory.ts";
import type { SessionsContext } from "./sessions.ts";
import { projectOrHeadquarters } from "./uses.ts";

/** The hub's way to connected services. It costs nothing until one is first reached for. */
export class Services {
  readonly #ctx: SessionsContext;
  readonly #closing = new AbortController();
  #client: ServiceClient | undefined;

  constructor(ctx: SessionsContext) {
    this.#ctx = ctx;
  }

  async client(): Promise<ServiceClient> {
    const { ServiceClient } = await import("./client.ts");
    this.#client ??= new ServiceClient(this.#ctx);
    return this.#client;
  }

  /** Lists its tools afresh. What comes of that is the service's state. A command runs in a sandbox of the project. */
  async test(actor: Actor, id: string, projectKey?: string): Promise<void> {
    const { store } = this.#ctx;
    const service = await requireOwnService(store.read, actor, id);
    const project = await projectOrHeadquarters(store, actor, projectKey);
    const caller = { projectId: project.id, audience: personAudience(actor.id), signal: this.#closing.signal };
    await (await this.client()).list(service, caller).catch((error) => {
      const isRecorded = error instanceof CadreError && error.code === "provider_failed";
      if (!isRecorded) throw error;
    });
  }

  async beginSignIn(actor: Actor, id: string, redirectUri: string): Promise<string> {
    return (await import("./sign-in.ts")).beginSignIn(this.#ctx, actor, id, redirectUri);
  }

  async finishSignIn(actor: Actor, returned: SignInReturn): Promise<string> {
    const id = await (await import("./sign-in.ts")).finishSignIn(this.#ctx, actor, returned);
    this.hangUp(id);
    await this.test(actor, id);
    return id;
  }

  hangUp(id: string): void {
    this.#client?.sessions.hangUp(id);
  }

  async close(): Promise<void> {
    this.#closing.abort(new CadreError("conflict", "Cadre is stopping."));
    await this.#client?.sessions.close();
  }
}
