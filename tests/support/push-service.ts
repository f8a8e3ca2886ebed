import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, verify } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { issueCredential } from "../../src/access/credentials.ts";
import { installationId } from "../../src/store/installation.ts";
import { apiClient } from "./api.ts";
import { need } from "./model/wire.ts";

/** How to answer a push in place of accepting it. */
type Trouble = { status: number; headers?: Record<string, string> } | "reset" | "hang";

/** One browser's subscription. `requests` counts every try; `messages` holds what was accepted, decrypted. */
export type Device = {
  subscription: { endpoint: string; expirationTime: null; keys: { p256dh: string; auth: string } };
  troubles: Trouble[];
  requests: number;
  messages: { title: string; body: string; address: string }[];
};

const fromBase64 = (text: string) => Buffer.from(text, "base64url");

/** A push service on loopback that holds senders to RFC 8030 (delivery), 8291 (encryption) and 8292 (VAPID). */
export class FakePushService {
  url = "";
  /** The value for CADRE_ALLOW_PRIVATE. */
  host = "";
  /** Why pushes were refused as malformed. A test that leaves any here fails. */
  readonly rejections: string[] = [];

  readonly #devices = new Map();
  readonly #events = new EventEmitter();
  readonly #server = createServer((request, response) =>
    this.#serve(request, response).catch(() => response.destroy()),
  );

  static async start() {
    const service = new FakePushService();
    await once(service.#server.listen(0, "127.0.0.1"), "listening");
    service.host = `127.0.0.1:${service.#server.address().port}`;
    service.url = `http://${service.host}`;
    return service;
  }

  async stop() {
    this.#server.closeAllConnections();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  /** As a browser does: only the holder of `serverKey` may push to the result. */
  subscribe(serverKey: string): Device {
    const path = `/send/${randomBytes(16).toString("hex")}`;
    const ecdh = createECDH("prime256v1");
    const auth = randomBytes(16);
    const keys = { p256dh: ecdh.generateKeys("base64url"), auth: auth.toString("base64url") };
    const subscription = { endpoint: this.url + path, expirationTime: null, keys };
    const device = { subscription, troubles: [], requests: 0, messages: [] };
    this.#devices.set(path, { device, serverKey, ecdh, auth });
    return device;
  }

  /** The device's messages, once there are this many. */
  async received(device: Device, count = 1) {
    while (device.messages.length < count) {
      await once(this.#events, "request");
      need(this.rejections.length === 0, this.rejections.join());
    }
    return device.messages;
  }

  async #serve(request, response) {
    const body = await buffer(request);
    const { headers, method, url } = request;
    try {
      need(this.#devices.has(url), `There is no subscription at ${url}.`);
      const { device, serverKey, ecdh, auth } = this.#devices.get(url);
      device.requests++;
      need(method === "POST", "A push is a POST.");
      need(/^\d+$/.test(headers.ttl ?? "") && headers.ttl <= 28 * 86_400, "The TTL header is missing or wrong.");
      need(/^(very-low|low|normal|high)$/.test(headers.urgency ?? "normal"), "The Urgency header is wrong.");
      need(headers["content-encoding"] === "aes128gcm", "The content encoding must be aes128gcm.");
      need(Number(headers["content-length"]) === body.length && body.length <= 4096, "The payload is too large.");
      checkVapid(headers.authorization, serverKey, this.url);
      const message = JSON.parse(decrypt(body, ecdh, auth));

      const trouble = device.troubles.shift();
      if (trouble === "hang") return;
      if (trouble === "reset") return response.destroy();
      if (trouble) return response.writeHead(trouble.status, trouble.headers).end();
      device.messages.push(message);
      response.writeHead(201, { location: `${this.url}/message/${device.requests}` }).end();
    } catch (error) {
      this.rejections.push(error.message);
      response.writeHead(400).end();
    } finally {
      this.#events.emit("request");
    }
  }
}

function checkVapid(authorization = "", serverKey: string, origin: string) {
  const [, header, claims, signature, key] =
    /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), ?k=([\w-]+)$/.exec(authorization) ?? [];
  need(key === serverKey, "The VAPID key is not the one that the browser subscribed with.");
  need(JSON.parse(fromBase64(header)).alg === "ES256", "The token must be signed with ES256.");
  const [x, y] = [1, 33].map((start) => fromBase64(key).toString("base64url", start, start + 32));
  const publicKey = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  need(
    verify(
      "sha256",
      Buffer.from(`${header}.${claims}`),
      { key: publicKey, dsaEncoding: "ieee-p1363" },
      fromBase64(signature),
    ),
    "The token's signature is wrong.",
  );
  const { aud, exp, sub } = JSON.parse(fromBase64(claims));
  const now = Date.now() / 1000;
  need(aud === origin, "The token's audience is not this service.");
  need(exp > now && exp <= now + 86_400, "The token must expire within a day.");
  // The second half is Apple's rule.
  need(/^(mailto:\S+@|https:\/\/)\S+\.\S+$/.test(sub) && !/localhost|\.local\b/.test(sub), `Bad subject ${sub}.`);
}

function decrypt(body: Buffer, ecdh, auth: Buffer): string {
  const salt = body.subarray(0, 16);
  need(body[20] === 65, "The key id must be the sender's public key.");
  const [senderKey, record] = [body.subarray(21, 86), body.subarray(86)];
  need(record.length <= body.readUInt32BE(16), "A push must be one record.");
  const derive = (secret, withSalt, info, length) => Buffer.from(hkdfSync("sha256", secret, withSalt, info, length));
  const keyInfo = Buffer.concat([Buffer.from("WebPush: info\0"), ecdh.getPublicKey(), senderKey]);
  const secret = derive(ecdh.computeSecret(senderKey), auth, keyInfo, 32);
  const opener = createDecipheriv(
    "aes-128-gcm",
    derive(secret, salt, "Content-Encoding: aes128gcm\0", 16),
    derive(secret, salt, "Content-Encoding: nonce\0", 12),
  ).setAuthTag(record.subarray(-16));
  const padded = Buffer.concat([opener.update(record.subarray(0, -16)), opener.final()]);
  const end = padded.findLastIndex((byte) => byte !== 0);
  need(padded[end] === 2, "The record lacks its closing delimiter.");
  return padded.toString("utf8", 0, end);
}

/** A vitest fixture. */
// biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
export async function pushService({}, use) {
  const service = await FakePushService.start();
  await use(service);
  await service.stop();
  need(service.rejections.length === 0, `A push service would refuse: ${service.rejections}`);
}

/** A new session for the person whose key `api` holds. */
export async function openBrowser(hub, api = hub.api) {
  const { id: personId } = await api.get("/api/me");
  const { token } = await hub.store.write((tx) => issueCredential(tx, { kind: "session", name: "test", personId }));
  return apiClient(hub.url, { cookie: `cadre_${await installationId(hub.store)}=${token}` });
}

export async function turnOn(browser, service) {
  const device = service.subscribe((await browser.get("/api/push/key")).publicKey);
  await browser.put("/api/push/subscription", device.subscription);
  return device;
}
