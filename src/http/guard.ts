import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { authenticate, lifetimeMs } from "../access/credentials.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { HttpContext } from "./context.ts";

declare module "fastify" {
  interface FastifyRequest {
    actor: Actor;
    credentialId: string;
  }
  interface FastifyContextConfig {
    /** The route is a way to become an actor, so it cannot ask for one. */
    open?: boolean;
    /** Git calls the route, and sends an API key as its password. */
    forGit?: boolean;
  }
}

/** Cookies ignore ports, so two hubs on one machine need different names. */
export const cookieName = ({ installation }: HttpContext): string => `cadre_${installation}`;

export function setSessionCookie(ctx: HttpContext, reply: FastifyReply, token: string): void {
  const secure = ctx.publicUrl?.startsWith("https:") ?? false;
  reply.setCookie(cookieName(ctx), token, {
    path: "/",
    httpOnly: true,
    sameSite: "lax",
    secure,
    maxAge: (lifetimeMs.session ?? 0) / 1000,
  });
}

/** SameSite is not enough: another port on localhost is the same site, and a socket ignores CORS. */
function isFromAnotherOrigin({ headers }: FastifyRequest, publicUrl: string | undefined): boolean {
  const { origin, host, "sec-fetch-site": site } = headers;
  if (site === "cross-site" || site === "same-site") return true;
  return origin !== undefined && ![publicUrl, `http://${host}`, `https://${host}`].includes(origin);
}

/** The name is ignored, unless it comes alone. */
function passwordIn(authorization: string): string | undefined {
  const pair = Buffer.from(/^Basic +(\S+)$/i.exec(authorization)?.[1] ?? "", "base64").toString();
  return pair.split(":").findLast(Boolean);
}

/** Gives every request in this scope a proven actor, or refuses it. Loopback is not trusted. */
export function guard(app: FastifyInstance, ctx: HttpContext): void {
  app.decorateRequest("actor");
  app.decorateRequest("credentialId");
  app.addHook("onRequest", async (request, reply) => {
    reply.header("cache-control", "no-store");
    const { authorization = "" } = request.headers;
    const { forGit, open } = request.routeOptions.config;
    const key = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? (forGit ? passwordIn(authorization) : undefined);
    if (!key && isFromAnotherOrigin(request, ctx.publicUrl)) {
      throw new CadreError(
        "forbidden",
        "A page on another origin may not use Cadre. Behind a proxy, set CADRE_PUBLIC_URL.",
      );
    }
    if (open) return;
    if (forGit && !key) throw new CadreError("unauthenticated", "Give an API key as the password, with any name.");

    const token = key ?? request.cookies[cookieName(ctx)];
    const caller = token && (await authenticate(ctx.store.read, key ? "key" : "session", token));
    if (!caller) {
      throw new CadreError(
        "unauthenticated",
        key
          ? "That API key is not valid. Make one with `cadre key create`."
          : "Sign in, or send an API key as `Authorization: Bearer KEY`.",
      );
    }
    Object.assign(request, caller);
  });
}
