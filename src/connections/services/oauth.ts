// The steps of OAuth for one server. Nothing here is stored; `sign-in.ts` does that.
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientInformationMixed,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
  registerClient,
  startAuthorization,
} from "@modelcontextprotocol/client";
import { CadreError } from "../../protocol/errors.ts";
import { type SignInReturn, serviceLimits } from "../../protocol/services.ts";
import { unlessAborted } from "../../store/patience.ts";
import { checkUrl, type Guard } from "../guarded-client.ts";
import type { Access } from "./credentials.ts";
import { guardedFetch } from "./fetch.ts";

/** Tokens are only ever renewed where they were issued, whatever the service says later. */
type Issuer = {
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  clientInformation: OAuthClientInformationMixed;
  resource?: string;
};

export type PendingSignIn = { from: Issuer; state: string; codeVerifier: string; redirectUri: string; until: number };

export type Grant = { from: Issuer; accessToken: string; refreshToken?: string; expiresAt?: number };

/** The authorization server's "no", as opposed to its being out of order. */
export class Denied extends CadreError {}

const passingFaults = ["server_error", "temporarily_unavailable", "too_many_requests"];

/** Of what the other side says, only a code is repeated, since the rest may hold what it was sent. */
export const codeOf = (said: string): string => /^[a-z_]{1,40}$/.exec(said)?.[0] ?? "an error";

async function exchanging<T>(guard: Guard, work: (fetchFn: FetchLike) => Promise<T>): Promise<T> {
  const ending = new AbortController();
  const late = new CadreError("provider_failed", "Its sign-in server did not answer in time.");
  const timer = setTimeout(() => ending.abort(late), serviceLimits.answerMs);
  try {
    return await unlessAborted(work(guardedFetch(guard, ending.signal, (why) => ending.abort(why))), ending.signal);
  } catch (error) {
    if (ending.signal.aborted || error instanceof CadreError) throw ending.signal.reason ?? error;
    if (error instanceof OAuthError && !passingFaults.includes(error.code))
      throw new Denied("forbidden", `Its sign-in server refused (${codeOf(error.code)}).`);
    const cause = error instanceof OAuthError ? error.code : (error as Error).name;
    throw new CadreError("provider_failed", `Its sign-in server did not answer as it should (${cause}).`);
  } finally {
    clearTimeout(timer);
    ending.abort();
  }
}

/** A server's refusal of a request with no token says where to sign in, and for what. */
async function challengeOf(url: string, fetchFn: FetchLike): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetchFn(url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Finds the authorization server, registers with it unless a client was given, and says where to send the browser. */
export function prepareSignIn(
  guard: Guard,
  { url = "", client }: Access,
  { state, redirectUri }: Pick<PendingSignIn, "state" | "redirectUri">,
): Promise<{ url: string; pending: PendingSignIn }> {
  return exchanging(guard, async (fetchFn) => {
    const challenge = await challengeOf(url, fetchFn);
    const found = await discoverOAuthServerInfo(url, { resourceMetadataUrl: challenge.resourceMetadataUrl, fetchFn });
    const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata } = found;
    const { resource, scopes_supported: scopes } = found.resourceMetadata ?? {};
    if (!metadata) throw new CadreError("invalid", "It offers no way to sign in. Give it a token instead.");
    if (resource && !checkResourceAllowed({ requestedResource: url, configuredResource: resource }))
      throw new CadreError("forbidden", "It asks for a sign-in that is meant for another address.");
    if (client?.issuer && client.issuer !== issuer)
      throw new CadreError(
        "forbidden",
        "It now names another sign-in server. If that is right, enter the client again.",
      );
    if (!client && !metadata.registration_endpoint)
      throw new CadreError(
        "invalid",
        `It does not let apps register themselves. Make an OAuth app there, with the redirect address ${redirectUri}, and enter its client ID. Or give it a token.`,
      );

    const wanted = challenge.scope?.split(" ") ?? scopes ?? [];
    const lasting = wanted.length > 0 && metadata.scopes_supported?.includes("offline_access");
    const scope = [...new Set(lasting ? [...wanted, "offline_access"] : wanted)].join(" ") || undefined;
    const clientMetadata = {
      client_name: "Cadre",
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      application_type: redirectUri.startsWith("https:") ? "web" : "native",
      token_endpoint_auth_method: metadata.token_endpoint_auth_methods_supported?.includes("none") ? "none" : undefined,
    };
    const clientInformation = client
      ? { client_id: client.id, client_secret: client.secret }
      : await registerClient(issuer, { metadata, clientMetadata, scope, fetchFn });
    const from = { issuer, metadata, clientInformation, resource };
    const asked = { ...from, redirectUrl: redirectUri, scope, state };
    const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, asked);
    const pending = { from, state, codeVerifier, redirectUri, until: Date.now() + serviceLimits.signInMs };
    // The person's browser is sent there.
    return { url: checkUrl(guard, authorizationUrl.href).href, pending };
  });
}

function toGrant(from: Issuer, tokens: OAuthTokens): Grant {
  const { access_token: accessToken, refresh_token: refreshToken, expires_in: seconds } = tokens;
  return { from, accessToken, refreshToken, expiresAt: seconds ? Date.now() + seconds * 1000 : undefined };
}

export function redeem(guard: Guard, pending: PendingSignIn, { code = "", iss }: SignInReturn): Promise<Grant> {
  const { from, codeVerifier, redirectUri } = pending;
  return exchanging(guard, async (fetchFn) => {
    const asked = { ...from, authorizationCode: code, iss, codeVerifier, redirectUri, fetchFn };
    return toGrant(from, await exchangeAuthorization(from.issuer, asked));
  });
}

export function renew(guard: Guard, from: Issuer, refreshToken: string): Promise<Grant> {
  return exchanging(guard, async (fetchFn) =>
    toGrant(from, await refreshAuthorization(from.issuer, { ...from, refreshToken, fetchFn })),
  );
}
