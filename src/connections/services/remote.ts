import { type FetchLike, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { CadreError } from "../../protocol/errors.ts";
import { serviceLimits } from "../../protocol/services.ts";
import type { Guard } from "../guarded-client.ts";
import { type Access, Mask } from "./credentials.ts";
import { guardedFetch } from "./fetch.ts";
import type { Grant } from "./oauth.ts";
import { Session, statusOf } from "./session.ts";

export class NeedsSignIn extends CadreError {
  constructor() {
    super("forbidden", "Its owner has to sign in to it, under Settings → Services.");
  }
}

export type Remote = { access: Access; grant?: Grant; renew(spent: Grant): Promise<Grant | undefined> };

const earlyMs = 30_000;
/** How a server that only speaks the older transport answers a POST. */
const notStreamable = [400, 404, 405];

/** A request that was turned away for its token has done nothing, so it is sent again with a fresh one. */
function authorised(send: FetchLike, mask: Mask, { access, grant, renew }: Remote): FetchLike {
  async function renewed(spent: Grant): Promise<void> {
    grant = await renew(spent);
    if (!grant) throw new NeedsSignIn();
  }
  return async (url, init) => {
    if (grant?.refreshToken && grant.expiresAt && grant.expiresAt < Date.now() + earlyMs) await renewed(grant);
    for (let tries = 1; ; tries++) {
      const used = grant;
      mask.add(used?.accessToken, used?.refreshToken);
      const token = access.token ?? used?.accessToken;
      const headers = new Headers(init?.headers);
      if (token) headers.set("authorization", `Bearer ${token}`);
      const response = await send(url, { ...init, headers });
      if (response.status !== 401) return response;
      await response.body?.cancel();
      if (access.token)
        throw new CadreError(
          "forbidden",
          "It refused the token. Its owner can enter a new one under Settings → Services.",
        );
      if (!used || tries > 1) throw new NeedsSignIn();
      await renewed(used);
    }
  };
}

/** `farewell` lets the server forget the session. */
export function openRemote(guard: Guard & { version: string }, remote: Remote): { session: Session; farewell(): void } {
  const session = new Session(new Mask(remote.access), guard.version);
  const url = new URL(remote.access.url ?? "");
  const send = authorised(
    guardedFetch(guard, session.ending, (why) => session.end(why)),
    session.mask,
    remote,
  );
  const fetch: FetchLike = (address, init) =>
    send(address, init).catch((error) => {
      if (error instanceof CadreError) session.end(error);
      throw error;
    });
  // The tools are listed afresh before each call, so no stream is kept open for news of them.
  const withoutNews: FetchLike = async (address, init) =>
    init?.method === "GET" && !new Headers(init.headers).has("last-event-id")
      ? new Response(null, { status: 405 })
      : fetch(address, init);
  const streamable = new StreamableHTTPClientTransport(url, { fetch: withoutNews });

  session.open(serviceLimits.answerMs, () =>
    session.connect(streamable, "auto").catch((error) => {
      if (!notStreamable.includes(statusOf(error) ?? 0)) throw error;
      return session.connect(new SSEClientTransport(url, { fetch }), "legacy");
    }),
  );
  function farewell(): void {
    const end = (): void => session.end();
    setTimeout(end, serviceLimits.answerMs).unref();
    streamable.terminateSession().then(end, end);
  }
  return { session, farewell };
}
