import { describe, expect } from "vitest";
import { callsTools } from "../support/model/replies.ts";
import { requireOAuth } from "./oauth-server.ts";
import { saying } from "./server.ts";
import { allowing, connect, reads, resultsOf, retest, startFake, storedIn, test } from "./support.ts";

const finish = "/api/services/signed-in";

/** What the browser brings back from the authorization server. */
async function visit(api, { id }) {
  const { url } = await api.post(`/api/services/${id}/sign-in`);
  const back = new URL((await fetch(url, { redirect: "manual" })).headers.get("location"));
  expect(back.origin + back.pathname).toBe(`${api.url}/settings/services/signed-in`);
  return Object.fromEntries(back.searchParams);
}

describe("signing in to a service", () => {
  test("registers, renews once for calls made together, outlives a restart, and says when it has run out", async ({
    launch,
    fake,
    dataDir,
  }) => {
    const oauth = requireOAuth(fake);
    fake.answer = (_, { headers }) => saying(`You are ${headers.authorization.split(" ")[1]}`);
    let hub = await launch(allowing(fake));
    const service = await connect(hub.api, { url: fake.url });
    expect(service.state).toBe("sign_in");
    expect(await hub.api.post(finish, await visit(hub.api, service))).toMatchObject({
      state: "working",
      credential: "sign_in",
      toolCount: 2,
    });

    oauth.accessTokens.clear();
    const thrice = callsTools(...Array(3).fill(["read_service", { service: "Tracker", tool: "search" }]));
    expect(await resultsOf(hub, await hub.openChat(), [thrice])).toEqual(Array(3).fill("You are [hidden key]"));
    expect(oauth.refreshes).toBe(1);

    hub = await launch(allowing(fake));
    oauth.accessTokens.clear();
    oauth.isDown = true;
    expect(await retest(hub.api, service)).toMatchObject({ state: "failed", credential: "sign_in" });
    oauth.isDown = false;
    expect((await retest(hub.api, service)).state).toBe("working");
    for (const token of oauth.issued) expect(storedIn(dataDir)).not.toContain(token);

    oauth.accessTokens.clear();
    oauth.refreshTokens.clear();
    const [result] = await resultsOf(hub, await hub.openChat(), [reads("search")]);
    expect(result).toBe("Tracker cannot be used now. Its owner has to sign in to it, under Settings → Services.");
    expect((await hub.api.get(`/api/services/${service.id}`)).state).toBe("sign_in");
    expect((await hub.api.post(finish, await visit(hub.api, service))).state).toBe("working");
  });

  test("is finished only by whoever began it, once, with its own state and issuer", async ({ hub, fake }) => {
    const oauth = requireOAuth(fake);
    const member = await hub.addPerson("member");
    const service = await connect(member, { url: fake.url });
    const statusOf = async (api, returned) => (await api.call("POST", finish, returned)).status;
    expect(await statusOf(member, { ...(await visit(member, service)), iss: `http://${fake.host}/other` })).toBe(502);
    oauth.declines = true;
    await expect(member.post(finish, await visit(member, service))).rejects.toThrow(
      "did not sign you in (access_denied)",
    );
    oauth.declines = false;
    expect(oauth.issued).toEqual([]);

    const returned = await visit(member, service);
    expect(await statusOf(hub.api, returned)).toBe(403);
    expect(await statusOf(member, { ...returned, state: `${service.id}.guess` })).toBe(409);
    expect([await statusOf(member, returned), await statusOf(member, returned)]).toEqual([200, 409]);
  });

  test("takes a given client where none can register, in the built hub", async ({ hubProcess, fake }) => {
    const built = await (await hubProcess("builtin", allowing(fake).env)).start();
    const hub = { url: built.url, api: await built.ownerApi() };
    const oauth = requireOAuth(fake);
    oauth.metadata.registration_endpoint = undefined;
    const service = await connect(hub.api, { url: fake.url });
    await expect(visit(hub.api, service)).rejects.toThrow(/Make an OAuth app there.*settings\/services\/signed-in/);

    oauth.clients.set("ours", { redirect_uris: [`${hub.url}/settings/services/signed-in`], secret: "between-us" });
    await hub.api.patch(`/api/services/${service.id}`, { client: { id: "ours", secret: "between-us" } });
    const signedIn = await hub.api.post(finish, await visit(hub.api, service));
    expect(signedIn).toMatchObject({ state: "working", clientId: "ours" });
    expect(JSON.stringify(signedIn)).not.toContain("between-us");
  });

  test("goes to no address that the guard refuses, whichever step names it", async ({ hub, fake }) => {
    const [oauth, unlisted] = [requireOAuth(fake), await startFake()];
    const service = await connect(hub.api, { url: fake.url });
    const sound = oauth.metadata;
    for (const step of ["registration_endpoint", "authorization_endpoint", "token_endpoint"]) {
      oauth.metadata = { ...sound, [step]: `https://${unlisted.host}/step` };
      const signingIn = async () => hub.api.post(finish, await visit(hub.api, service));
      await expect(signingIn()).rejects.toThrow("not on the public internet");
    }
    expect(unlisted.requests).toBe(0);
  });
});
