import { hash, randomUUID } from "node:crypto";
import type { FakeService } from "./server.ts";

/** Puts a strict OAuth 2.1 server in front of a service: exact redirects, PKCE, a resource, and codes and refresh tokens that work once. */
export function requireOAuth(service: FakeService) {
  const issuer = `http://${service.host}/auth`;
  const codes = new Map();
  const state = {
    clients: new Map<string, { redirect_uris: string[]; secret?: string }>(),
    accessTokens: new Set<string>(),
    refreshTokens: new Set<string>(),
    issued: [] as string[],
    refreshes: 0,
    isDown: false,
    declines: false,
    metadata: {
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      registration_endpoint: `${issuer}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
      token_endpoint_auth_methods_supported: ["none", "client_secret_basic"],
      authorization_response_iss_parameter_supported: true,
    },
  };

  function authorize(query): [number, object, object?] {
    const isSound =
      state.clients.get(query.client_id)?.redirect_uris.includes(query.redirect_uri) &&
      query.response_type === "code" &&
      query.code_challenge_method === "S256" &&
      query.resource === service.url &&
      query.scope === "issues" &&
      query.state;
    if (!isSound) return [400, { error: "invalid_request" }];
    const code = randomUUID();
    codes.set(code, query);
    const verdict = state.declines ? { error: "access_denied" } : { code };
    const back = new URLSearchParams({ ...verdict, state: query.state, iss: issuer });
    return [302, {}, { location: `${query.redirect_uri}?${back}` }];
  }

  function token(form, authorization = ""): [number, object] {
    if (state.isDown) return [503, {}];
    const [id, secret] = authorization ? atob(authorization.slice("Basic ".length)).split(":") : [form.client_id];
    if (!state.clients.has(id) || state.clients.get(id).secret !== secret) return [401, { error: "invalid_client" }];
    if (form.resource !== service.url) return [400, { error: "invalid_target" }];
    const asked = codes.get(form.code);
    const isSound =
      form.grant_type === "refresh_token"
        ? ++state.refreshes && state.refreshTokens.delete(form.refresh_token)
        : codes.delete(form.code) &&
          asked.client_id === id &&
          asked.redirect_uri === form.redirect_uri &&
          asked.code_challenge === hash("sha256", form.code_verifier, "base64url");
    if (!isSound) return [400, { error: "invalid_grant" }];
    const [access_token, refresh_token] = [`pass ${randomUUID()}`, `next ${randomUUID()}`].map((made) =>
      made.replace(" ", "-"),
    );
    state.accessTokens.add(access_token);
    state.refreshTokens.add(refresh_token);
    state.issued.push(access_token, refresh_token);
    return [200, { access_token, refresh_token, token_type: "Bearer", expires_in: 3600 }];
  }

  function route({ url, headers }, body: string): [number, object, object?] | undefined {
    const { pathname, searchParams } = new URL(url, issuer);
    if (pathname === "/about") return [200, { resource: service.url, authorization_servers: [issuer] }];
    if (pathname === "/.well-known/oauth-authorization-server/auth") return [200, state.metadata];
    if (pathname === "/auth/authorize") return authorize(Object.fromEntries(searchParams));
    if (pathname === "/auth/token") return token(Object.fromEntries(new URLSearchParams(body)), headers.authorization);
    if (pathname === "/auth/register") {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      state.clients.set(client.client_id, client);
      return [201, client];
    }
    if (pathname !== "/mcp" || state.accessTokens.has(headers.authorization?.slice("Bearer ".length))) return undefined;
    const challenge = `Bearer resource_metadata="http://${service.host}/about", scope="issues"`;
    return [401, {}, { "www-authenticate": challenge }];
  }

  service.intercept = (request, response, body) => {
    const [status, json, headers] = route(request, body) ?? [];
    return (
      status && response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json))
    );
  };
  return state;
}
