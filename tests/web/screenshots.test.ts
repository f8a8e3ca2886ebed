import { createSocket } from "node:dgram";
import { once } from "node:events";
import { get } from "node:http";
import sharp from "sharp";
import { describe, expect, inject, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { BrowserProxy } from "../../src/connections/web/browser-proxy.ts";
import { selfSigned, serve } from "../sandbox/servers.ts";
import { hasDocker } from "../support/fixtures.ts";
import { callsTool } from "../support/model/replies.ts";
import { chromiumPath } from "../support/parts.ts";
import { openThread } from "../support/threads.ts";
import { createProject, resultsOfRun, writes } from "../support/work.ts";
import { makeCalls, raiseCard, redirects, serves, test } from "./site.ts";

const [red, green, blue] = [
  [255, 0, 0],
  [0, 255, 0],
  [0, 0, 255],
];
const shot = (input: object): [string, object] => ["screenshot", input];

/** Its project may reach only loopback by name, so whatever Chromium does stays on this machine. */
async function start(launch, model, site, engine = "builtin") {
  const env = { CADRE_CHROMIUM: chromiumPath };
  const hub = await launch({ engine, env, provider: model.provider("openai-compatible", { vision: true }) });
  await createProject(hub.api);
  await hub.api.put("/api/projects/WEB/egress", { mode: "hosts", hosts: ["127.0.0.1"], privateHosts: [site.host] });
  return hub;
}

/** The size and the middle's colour of each image that the model was last shown. */
const seenBy = (model) =>
  Promise.all(
    model
      .requestsOf("captain")
      .at(-1)
      .images.map(async (image: Buffer) => {
        const { data, info } = await sharp(image).removeAlpha().raw().toBuffer({ resolveWithObject: true });
        const at = 3 * ((info.height >> 1) * info.width + (info.width >> 1));
        return [info.width, info.height, [...data.subarray(at, at + 3)]];
      }),
  );

describe.skipIf(!inject("chromium"))("screenshots", { timeout: 180_000 }, () => {
  test("a page is shown to the person and the model, and nothing in it gets past the guard", async ({
    launch,
    model,
    site,
    intranet,
  }) => {
    const hub = await start(launch, model, site);
    const packets = [];
    const stun = createSocket("udp4").on("message", (packet) => packets.push(packet));
    await once(stun.bind(0, "127.0.0.1"), "listening");
    onTestFinished(() => void stun.close());
    // The page's last image waits for its socket, and the socket for all that must fail.
    const heard = once(new WebSocketServer({ server: site.server }), "connection");
    site.pages = {
      "/look.css": serves(
        "text/css",
        "body { margin: 0 } div { height: 800px; background: #f00 } div + div { background: #00f }",
      ),
      "/inward": redirects(intranet.url),
      "/last": (response) => heard.then(() => response.end()),
      "/": `<!doctype html><meta http-equiv="content-security-policy" content="script-src 'unsafe-inline'">
        <title>Shop</title><link rel="stylesheet" href="look.css"><link rel="preconnect" href="${intranet.url}">
        <div><img src="/inward" hidden><img src="/gone.png" hidden><img src="/last" hidden><iframe src="${intranet.url}" hidden></iframe></div><div><form><input name="email"><input type="password"></form></div>
        <script>
          const call = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${stun.address().port}" }] });
          call.createDataChannel("a");
          Promise.allSettled([
            fetch("https://${intranet.host}"),
            new Promise((done) => (new WebSocket("ws://${intranet.host}").onclose = done)),
            new Promise((done) => (call.onicegatheringstatechange = () => call.iceGatheringState === "complete" && done())),
            call.setLocalDescription(),
          ]).then(() => new WebSocket("ws://${site.host}"));
          broken();
        </script>`,
    };
    const thread = await openThread(hub.api, { project: "WEB", mode: "ask" });
    const calls = [
      shot({ url: site.url, screen: 2 }),
      shot({ url: `${site.url}/inward` }),
      shot({ url: "file:///notes.txt" }),
    ];
    const [taken, inward, file] = await makeCalls(model, thread, `${site.url}/inward`, calls, "captain");
    await heard;
    expect(taken).toContain('"Shop" on a desktop: screen 2 of 2.');
    expect(taken).toMatch(/A script failed: broken is not defined/);
    expect(taken).toContain(`Status 404: ${site.url}/gone.png`);
    expect(taken.match(/\S+ was not reached/g)).toEqual([`${intranet.host} was not reached`]);
    expect([inward, file]).toEqual([
      expect.stringContaining("not the public internet"),
      expect.stringContaining("not a web address"),
    ]);
    expect([intranet.connections, packets.length]).toEqual([0, 0]);
    expect(await seenBy(model)).toEqual([[1280, 800, blue]]);

    const [shown] = thread.entries.find(({ type, attachments }) => type === "message" && attachments).attachments;
    expect(shown).toMatchObject({ name: "127.0.0.1-desktop.png", mediaType: "image/png" });
    expect((await hub.api.call("GET", `/api/files/${shown.id}`)).status).toBe(200);
  });

  test("an agent sees its own site, which is offline in a private thread until the person agrees", async ({
    launch,
    model,
    site,
  }) => {
    const hub = await start(launch, model, site);
    site.pages["/theme.css"] = serves("text/css", "html { background: #0f0 }");
    const thread = await openThread(hub.api);
    const page = `<!doctype html><meta name="viewport" content="width=device-width"><link rel="stylesheet" href="/base.css">
      <link rel="stylesheet" href="${site.url}/theme.css"><div style="width: 600px; height: 1200px"></div>`;
    const [, , offline, missing, hubs] = await makeCalls(
      model,
      thread,
      "Build it",
      [
        ["write_file", { path: "my site/index.html", content: page }],
        ["write_file", { path: "my site/base.css", content: "html { background: #f00 } body { margin: 0 }" }],
        shot({ path: "my site", device: "phone" }),
        shot({ path: "nowhere.html" }),
        shot({ url: hub.url }),
      ],
      "captain",
    );
    expect(offline).toMatch(/offline here unless you set online.*600 px wide, on a screen of 390/s);
    expect(missing).toContain("nowhere.html");
    expect(hubs, "on this engine, localhost would be the hub's").toContain("Nothing listens on port");
    expect(site.connections).toBe(0);

    const online = callsTool(...shot({ path: "my site/index.html", online: true, fullPage: true }));
    await (await raiseCard(hub, thread, "With its theme", [online], "captain")).decide("once");
    expect(await seenBy(model)).toEqual([
      [390, 844, red],
      [1280, 1200, green],
    ]);
  });

  test("HTTPS goes through the proxy too, with its certificate checked", async ({ launch, model, dataDir }) => {
    const secure = await serve(undefined, selfSigned(dataDir));
    const hub = await start(launch, model, secure);
    const [result] = await resultsOfRun(hub, [callsTool(...shot({ url: secure.url }))]);
    expect([result.text, secure.connections > 0]).toEqual([expect.stringContaining("ERR_CERT"), true]);
  });

  test.runIf(hasDocker)(
    "an agent sees the dev server that it started in its sandbox",
    async ({ launch, model, site }) => {
      const hub = await start(launch, model, site, "docker");
      const server = `require("http").createServer(({ url }, response) => {
      if (url !== "/") return response.setHeader("content-type", "text/javascript").end("count++;" + " ".repeat(url === "/0" ? 3e6 : 0));
      const scripts = Array.from({ length: 60 }, (_, index) => '<script src="/' + index + '"></script>').join("");
      response.end('<html style="background: #0f0"><script>let count = 0</script>' + scripts + "<script>document.title = count</script>");
    }).listen(5173, "localhost", () => console.log("ready"));`;
      const [early, , , taken] = await resultsOfRun(hub, [
        callsTool(...shot({ url: "http://localhost:5173" })),
        writes("serve.cjs", server),
        callsTool("start_process", { name: "dev", command: "node serve.cjs", waitFor: "ready" }),
        callsTool(...shot({ url: "localhost:5173" })),
      ]);
      expect([early.text, taken.text]).toEqual([
        expect.stringContaining("start_process"),
        expect.stringContaining('"60" on a desktop'),
      ]);
      expect(await seenBy(model)).toEqual([[1280, 800, green]]);
    },
  );
});

test("another program on the machine cannot use a browser's proxy", async () => {
  const dialled = [];
  const proxy = await BrowserProxy.open({ dial: async (target) => dialled.push(target) });
  onTestFinished(() => proxy.close());
  const [{ statusCode }] = await once(get(proxy.settings.server, { path: "http://example.com/" }), "response");
  expect([statusCode, dialled]).toEqual([407, []]);
});

test("with no Chromium, the agent and the doctor say how to get it", async ({ launch, hubProcess, model, site }) => {
  const env = { CADRE_CHROMIUM: "/no/chromium/here", CADRE_ALLOW_PRIVATE: site.host };
  const hub = await launch({ env });
  const [result] = await makeCalls(model, await hub.openChat(), site.url, [shot({ url: site.url })]);
  expect(result).toContain("Screenshots need Chromium");
  expect((await (await hubProcess("builtin", env)).run("doctor")).stdout).toContain(
    "! Chromium: Screenshots need Chromium",
  );
});
