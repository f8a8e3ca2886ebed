import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Gateway } from "./gateway.ts";
import { readMarkup } from "./markup.ts";
import { type Channel, channelTypes, type Message, type Row, type World } from "./world.ts";

type Body = {
  content?: string;
  components?: Row[];
  flags?: number;
  nonce?: string;
  enforce_nonce?: boolean;
  allowed_mentions?: { parse?: string[]; users?: string[]; roles?: string[] };
};
type Upload = { name: string; data: Uint8Array };
type Call = { method: string; url: URL; body: Body; uploads: Upload[]; response: ServerResponse };
type Reply = { status: number; json?: unknown } | "hang" | "drop";

const ok = (json?: unknown): Reply => ({ status: json === undefined ? 204 : 200, json });
const no = (status: number, code: number, message: string): Reply => ({ status, json: { code, message } });
const [suppressEmbeds, ephemeral] = [1 << 2, 1 << 6];

function faultOf({ content = "", components = [], nonce = "" }: Body): string | undefined {
  const buttons = components.flatMap((row) => row.components);
  const fits = (text: string, most: number) => text?.trim() && text.length <= most && text.isWellFormed();
  if (content.length > 2000 || !content.isWellFormed()) return "Content is too long or ill-formed";
  if (nonce.length > 25) return "The nonce is too long";
  if (components.length > 5 || components.some((row) => row.components.length > 5 || row.components.length === 0))
    return "Buttons are badly laid out";
  if (!buttons.every(({ label, custom_id }) => fits(label, 80) && fits(custom_id, 100))) return "A button does not fit";
  if (new Set(buttons.map(({ custom_id }) => custom_id)).size < buttons.length) return "Two buttons share an id";
  return undefined;
}

export class Rest {
  readonly #world: World;
  readonly #gateway: Gateway;
  readonly #buckets = new Map<string, { used: number; resetAt: number }>();
  /** When each channel that was told to wait may go on. */
  readonly #waits = new Map<string, number>();

  constructor(world: World, gateway: Gateway) {
    this.#world = world;
    this.#gateway = gateway;
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? "", this.#world.origin);
    const raw = await buffer(request).catch(() => undefined);
    if (!raw) return;
    const call: Call = { method: request.method ?? "", url, body: {}, uploads: [], response };
    const type = request.headers["content-type"] ?? "";
    if (type.startsWith("multipart/")) {
      for (const [, value] of await new Response(raw, { headers: { "content-type": type } }).formData())
        if (typeof value === "string") call.body = JSON.parse(value);
        else call.uploads.push({ name: value.name, data: new Uint8Array(await value.arrayBuffer()) });
    } else if (raw.length > 0) call.body = JSON.parse(String(raw));
    this.#world.knobs.requests.push(`${call.method} ${url.pathname}`);

    const reply = this.#route(call, request.headers.authorization);
    if (reply === "drop") response.destroy();
    else if (reply !== "hang") {
      const { status, json } = reply;
      if (json === undefined || Buffer.isBuffer(json)) response.writeHead(status).end(json);
      else response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
    }
    this.#world.changed();
  }

  #violate(fault: string, reply = no(400, 50035, "Invalid Form Body")): Reply {
    this.#world.knobs.violations.push(fault);
    return reply;
  }

  #route(call: Call, authorization?: string): Reply {
    const world = this.#world;
    const { knobs, bot } = world;
    const [id = "", secondId = ""] = call.url.pathname.match(/\d{17,}/g) ?? [];
    const route = `${call.method} ${call.url.pathname.replace(/^\/api\/v10/, "").replace(/\d{17,}/g, ":id")}`.replace(
      "%40",
      "@",
    );
    if (route === "GET /attachments/:id") {
      if (authorization) this.#violate("The token was sent to the file host");
      const file = world.files.get(id);
      const isThere = file && !file.fails && call.url.searchParams.get("hm") === world.signature;
      return isThere ? ok(file.data) : { status: 404, json: Buffer.from("This content is no longer available.") };
    }
    if (route === "POST /interactions/:id/token-:id/callback") return this.#answer(id, call.body);
    if (route === "POST /webhooks/:id/token-:id") return this.#tell(secondId, call.body);
    if (authorization !== `Bot ${world.token}` || world.isRevoked) return no(401, 0, "401: Unauthorized");
    const limited = this.#limit(call.response, "global", 50, 1000);
    if (limited) return limited;

    if (route === "GET /gateway/bot") {
      const limit = { total: 1000, remaining: knobs.identifies.remaining, reset_after: 3_600_000, max_concurrency: 1 };
      return ok({ url: this.#gateway.url, shards: 1, session_start_limit: limit });
    }
    if (route.includes(" /channels/:id")) return this.#inChannel(route, call, id, secondId);
    if (!knobs.hasOptionalRoutes) return no(404, 0, "404: Not Found");
    if (route === "GET /users/@me") return ok(bot);
    if (route === "GET /applications/@me") return ok({ id: bot.id, name: bot.username });
    if (route === "PUT /applications/:id/commands") {
      const commands = call.body as { name: string; description: string }[];
      if (!commands.every(({ name, description }) => /^[a-z_-]{1,32}$/.test(name) && /^.{1,100}$/.test(description)))
        return this.#violate("A command is malformed");
      knobs.commands = commands.map(({ name }) => name);
      return ok(commands);
    }
    return this.#violate(`An unknown route: ${route}`, no(404, 0, "404: Not Found"));
  }

  #tooFast(response: ServerResponse, seconds: number, isGlobal = false): Reply {
    response.setHeader("retry-after", Math.ceil(seconds));
    if (isGlobal) response.setHeader("x-ratelimit-global", "true");
    return { status: 429, json: { message: "You are being rate limited.", retry_after: seconds, global: isGlobal } };
  }

  #limit(response: ServerResponse, name: string, most: number, windowMs: number, channelId = ""): Reply | undefined {
    if (!this.#world.knobs.limitsRate) return undefined;
    const known = this.#buckets.get(name + channelId);
    const bucket = known && known.resetAt > Date.now() ? known : { used: 0, resetAt: Date.now() + windowMs };
    this.#buckets.set(name + channelId, bucket);
    const seconds = (bucket.resetAt - Date.now()) / 1000;
    bucket.used++;
    if (channelId) {
      response.setHeader("x-ratelimit-bucket", Buffer.from(name).toString("hex"));
      response.setHeader("x-ratelimit-limit", most);
      response.setHeader("x-ratelimit-remaining", Math.max(0, most - bucket.used));
      response.setHeader("x-ratelimit-reset-after", seconds);
    }
    return bucket.used > most ? this.#tooFast(response, seconds, !channelId) : undefined;
  }

  #inChannel(route: string, call: Call, channelId: string, messageId: string): Reply {
    const world = this.#world;
    const channel = world.channels.get(channelId);
    if (!channel) return no(404, 10003, "Unknown Channel");
    if (!world.canSee(channel)) return no(403, 50001, "Missing Access");
    const limited = this.#limit(call.response, route, 5, call.method === "GET" ? 1000 : 5000, channelId);
    if (limited) return limited;
    if (call.method !== "GET" && channel.isBlocked)
      return channel.type === channelTypes.dm
        ? no(403, 50007, "Cannot send messages to this user")
        : no(403, 50013, "Missing Permissions");
    const message = channel.messages.find(({ id }) => id === messageId);
    if (messageId && !message) return no(404, 10008, "Unknown Message");
    const signed = (one: Message) => ({
      ...one,
      attachments: one.attachments.map((file) => ({ ...file, url: world.fileUrl(file.id) })),
    });

    switch (route) {
      case "GET /channels/:id":
        return ok(world.channelJson(channel));
      case "GET /channels/:id/messages/:id":
        return ok(message && signed(message));
      case "GET /channels/:id/messages": {
        const { limit = "50", before, after } = Object.fromEntries(call.url.searchParams);
        if (!(Number(limit) >= 1 && Number(limit) <= 100) || (before && after)) return this.#violate("A bad page");
        const page = after
          ? channel.messages.filter(({ id }) => BigInt(id) > BigInt(after)).slice(0, Number(limit))
          : channel.messages.filter(({ id }) => !before || BigInt(id) < BigInt(before)).slice(-Number(limit));
        for (const { id } of page) world.delivered.add(id);
        return ok(page.map(signed).reverse());
      }
      case "POST /channels/:id/typing":
        channel.typings++;
        return ok();
      case "POST /channels/:id/messages":
      case "PATCH /channels/:id/messages/:id":
        return this.#writeWithTrouble(call, channel, message);
      default:
        return this.#violate(`An unknown route: ${route}`, no(404, 0, "404: Not Found"));
    }
  }

  #writeWithTrouble(call: Call, channel: Channel, edited?: Message): Reply {
    const waitMs = (this.#waits.get(channel.id) ?? 0) - Date.now();
    if (waitMs > 0)
      return this.#violate("A call came before its wait was over", this.#tooFast(call.response, waitMs / 1000));
    const trouble = call.uploads.length > 0 ? undefined : this.#world.knobs.troubles.shift();
    if (typeof trouble === "object") {
      this.#waits.set(channel.id, Date.now() + trouble.waitSeconds * 1000);
      return this.#tooFast(call.response, trouble.waitSeconds);
    }
    if (trouble === "server-error") return no(500, 0, "500: Internal Server Error");
    if (trouble === "markup-refused") return no(400, 50035, "Invalid Form Body");
    if (trouble === "hangs-before") return "hang";
    const reply = this.#write(call, channel, edited);
    if (trouble === "unanswered") return "drop";
    return trouble === "hangs-after" ? "hang" : reply;
  }

  #checkQuiet({ content = "", allowed_mentions: allowed, flags = 0 }: Body): void {
    const mayPing = !allowed || [allowed.parse, allowed.users, allowed.roles].some((list) => list?.length);
    if (mayPing && /@everyone|@here|<@[!&]?\d+>/.test(content)) this.#violate(`A ping: ${content}`);
    if (!(flags & suppressEmbeds) && /(?<!<)https?:\/\//.test(content)) this.#violate(`A link preview: ${content}`);
  }

  #write({ body, uploads }: Call, channel: Channel, edited?: Message): Reply {
    const world = this.#world;
    const fault = faultOf(body);
    if (fault) return this.#violate(fault);
    if (edited && edited.author.id !== world.bot.id) return no(403, 50005, "Cannot edit another user's message");
    if (uploads.some(({ data }) => data.length > 10 * 1024 * 1024)) return no(413, 40005, "Request entity too large");
    const { components = edited?.components ?? [], flags = edited?.flags ?? 0, nonce } = body;
    const content = (body.content ?? edited?.content ?? "").trim();
    if (!content && uploads.length + components.length === 0)
      return this.#violate("An empty message", no(400, 50006, "Cannot send an empty message"));
    const earlier = body.enforce_nonce && world.nonces.get(nonce ?? "");
    if (earlier) return ok({ ...earlier, nonce });
    this.#checkQuiet({ ...body, flags });

    const attachments = uploads.map(({ name, data }) => world.attach(name, data));
    const message = edited
      ? Object.assign(edited, { content, components, flags, edited_timestamp: new Date().toISOString() })
      : world.addMessage(channel, world.bot, content, { components, flags, attachments });
    if (nonce) world.nonces.set(nonce, message);
    if (content) channel.showings.push({ text: readMarkup(content).text, at: performance.now() });
    this.#gateway.dispatch(edited ? "MESSAGE_UPDATE" : "MESSAGE_CREATE", { ...world.eventJson(message), nonce });
    return ok({ ...message, nonce });
  }

  #answer(id: string, body: object): Reply {
    const { type, data } = body as { type: number; data?: Body };
    const interaction = this.#world.interactions.get(id);
    if (interaction?.isAnswered) return no(400, 40060, "Interaction has already been acknowledged.");
    if (!interaction || Date.now() - interaction.at > 3000)
      return this.#violate("An interaction was answered late", no(404, 10062, "Unknown interaction"));
    if (type !== 4 && !(type === 6 && interaction.isPress)) return this.#violate(`An answer of type ${type}`);
    interaction.isAnswered = true;
    if (type === 4) return this.#tell(id, data ?? {});
    // An answer that was put off may be followed by a line.
    setTimeout(() => interaction.tell(), Date.now() - interaction.at > 1000 ? 3000 : 0).unref();
    return ok();
  }

  #tell(id: string, body: Body): Reply {
    const interaction = this.#world.interactions.get(id);
    if (!interaction?.isAnswered) return no(404, 10015, "Unknown Webhook");
    const fault = faultOf(body) ?? (body.content?.trim() ? undefined : "An empty answer");
    if (fault) return this.#violate(fault);
    if (!((body.flags ?? 0) & ephemeral)) this.#violate("An answer was shown to everyone");
    this.#checkQuiet(body);
    interaction.tell(readMarkup(body.content ?? "").text);
    return ok();
  }
}
