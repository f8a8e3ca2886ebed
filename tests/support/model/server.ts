import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, wireFor } from "./directory.ts";
import { imagesOf } from "./images.ts";
import type { Reply, Responder } from "./replies.ts";
import { isTranscription, serveTranscription, type Transcript, type TranscriptionRequest } from "./transcription.ts";
import { checkHistory, type ModelRequest, need, Rejection, type Wire, type WireEvent } from "./wire.ts";

const tokensPerImage = 1500;
const tokensIn = (text: string) => Math.ceil(Buffer.byteLength(text) / 4);
const serialise = ({ name, data }: WireEvent) =>
  `${name ? `event: ${name}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;

/** A model server on loopback that answers from a script, in four providers' dialects, and refuses what they refuse. */
export class ScriptedModel {
  url = "";
  /** With `null`, any key or none will do. */
  key: string | null = "sk-scripted-5f2c9a7e41d08b36";
  models = ["scripted"];
  window = 200_000;
  /** Models whose window is not that, and those that take no images. */
  readonly windows = new Map<string, number>();
  readonly blind = new Set<string>();
  /** What OpenRouter adds to a model's entry in the list. */
  readonly listings = new Map<string, object>();
  readonly loaded = new Set<string>();
  readonly requests: ModelRequest[] = [];
  /** Requests for a summary, which come whenever they like. Their script is that of `scribe`. */
  readonly summaries: ModelRequest[] = [];
  /** Why requests were refused as malformed. A test that leaves any here fails. */
  readonly rejections: string[] = [];
  /** Answers when no script has a reply left. */
  otherwise: Responder = ({ agent }) => {
    throw new Rejection(`No reply is scripted for @${agent}.`);
  };
  summarises: Responder = { text: "Earlier, they talked." };
  names: Responder = { text: "A short title" };
  reviews: Responder = {
    calls: [{ name: "review_task", input: { verdict: "approve", comment: "It does what was asked." } }],
  };
  keepsRequests = true;
  /** Replies to the next recordings, in order, and the recordings that came. */
  readonly transcripts: Transcript[] = [];
  readonly recordings: TranscriptionRequest[] = [];

  readonly #scripts = new Map<string, Responder[]>();
  readonly #signatures = new Map<string, Wire>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #server = createServer((request, response) =>
    this.#serve(request, response).catch(() => response.destroy()),
  );
  #serial = 0;

  static async start(port = 0) {
    const model = new ScriptedModel();
    await once(model.#server.listen(port, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${model.#server.address().port}`;
    return model;
  }

  async stop() {
    this.#server.closeAllConnections();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  /** Adds replies for an agent's handle, or when several runs share an agent, for a task's key or `review KEY`. */
  script(who: string, replies: Responder[]) {
    this.#scripts.set(who, [...(this.#scripts.get(who) ?? []), ...replies]);
  }

  requestsOf(agent: string) {
    return this.requests.filter((request) => request.agent === agent);
  }

  async waitForRequests(count: number) {
    while (this.requests.length < count) await once(this.#events, "request");
  }

  /** The body of `POST /api/providers` that points a hub here. */
  provider(kind = "openai-compatible", model = {}) {
    return {
      kind,
      baseUrl: `${this.url}/${kind === "google" ? "v1beta" : "v1"}`,
      apiKey: this.key ?? undefined,
      models: [
        {
          id: this.models[0],
          contextWindow: this.window,
          maxOutputTokens: 16_000,
          price: { input: 3, output: 15 },
          ...model,
        },
      ],
    };
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse) {
    const { headers } = incoming;
    const path = new URL(incoming.url, this.url).pathname;
    const wire = wireFor(path, headers);
    if (isTranscription(path)) return serveTranscription(this, wire, incoming, response);
    const raw = await readText(incoming);
    const json = (status, body, more = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...more }).end(JSON.stringify(body));

    if (this.key !== null && wire.keyOf(headers) !== this.key) {
      const { status, body } = wire.badKey(wire.keyOf(headers));
      return json(status, body);
    }
    const body = JSON.parse(raw || "{}");
    const description = describe(this, wire, path, body);
    if (description) return json(200, description);
    if (!/^\/v1\/(messages|responses|chat\/completions)$|^\/v1beta\/.*:streamGenerateContent$/.test(path))
      return json(404, wire.error(404, "Not found"));

    try {
      const request = { ...this.#read(wire, body, { path, raw, headers }), isAbandoned: () => response.destroyed };
      const isSummary = request.agent === "scribe";
      if (this.keepsRequests) (isSummary ? this.summaries : this.requests).push(request);
      this.#events.emit("request");
      const responder = this.#responderFor(request);
      const reply = typeof responder === "function" ? await responder(request) : responder;
      const { refusal } = reply;
      if (refusal)
        return json(refusal.status, refusal.body ?? wire.error(refusal.status, refusal.message), refusal.headers);
      // Chat Completions sends usage only when asked to.
      const mute = path.endsWith("completions") && !body.stream_options?.include_usage;
      await this.#stream(wire, request, mute ? { ...reply, usage: null } : reply, response);
    } catch (error) {
      this.rejections.push(error.message);
      json(400, wire.error(400, error.message));
    }
  }

  #responderFor({ agent, system, tools, messages }: ModelRequest): Responder {
    const next = (who) => this.#scripts.get(who)?.shift();
    if (agent === "scribe") return next("scribe") ?? this.summarises;
    if (agent === "namer") return next("namer") ?? this.names;
    // A subagent is scripted by its brief, since several share a handle.
    if (system.includes("You are a subagent"))
      return next([...this.#scripts.keys()].find((brief) => messages[0].text.endsWith(brief))) ?? this.otherwise;
    const task = /\b[A-Z][A-Z0-9]+-\d+(?=: )/.exec(messages[0].text)?.[0];
    if (tools.includes("review_task")) return next(`review ${task}`) ?? next(agent) ?? this.reviews;
    return (tools.includes("finish_task") && next(task)) || next(agent) || this.otherwise;
  }

  #read(wire: Wire, body: object, { path, raw, headers }): ModelRequest {
    const parsed = wire.parse(body, path);
    checkHistory(parsed);
    for (const signature of parsed.messages.flatMap(({ signatures }) => signatures)) {
      need(this.#signatures.get(signature) === wire, "Invalid signature in a thinking block.");
    }
    const images = imagesOf(body);
    const inputTokens = images.reduce(
      (sum, image) => sum + tokensPerImage - Math.floor(image.length / 3),
      tokensIn(raw),
    );
    const tokens = inputTokens + (parsed.maxOutputTokens ?? 0);
    const window = this.windows.get(parsed.model) ?? this.window;
    need(tokens <= window, wire.overflow(tokens, window));
    need(images.length === 0 || !this.blind.has(parsed.model), "This model does not support image input.");
    const last = parsed.messages.at(-1);
    const nameless = parsed.mostSearches ? "searcher" : "";
    const agent = parsed.system.includes("running summary")
      ? "scribe"
      : (/You are @([\w-]+)/.exec(parsed.system)?.[1] ?? nameless);
    return {
      ...parsed,
      agent,
      images,
      inputTokens,
      heard: last.text,
      results: last.results.map(({ text }) => text),
      raw,
      headers,
    };
  }

  async #stream(wire: Wire, request: ModelRequest, reply: Reply, response: ServerResponse) {
    const { text = "", thinking, paceMs, holdUntil, breaks, searches = [] } = reply;
    need(searches.length <= (request.mostSearches ?? 0), "The script makes more searches than the request allows.");
    const deltas = Array.isArray(text) ? text : (text.match(/\s*\S+\s*/g) ?? []);
    const calls = (reply.calls ?? []).map(({ name, input }) => ({
      id: `call_${++this.#serial}`,
      name,
      json: typeof input === "string" ? input : JSON.stringify(input),
    }));
    const written = [thinking, ...deltas, ...calls.map(({ json }) => json)].join("");
    request.usage = {
      cacheRead: 0,
      cacheWrite: 0,
      input: request.inputTokens,
      output: tokensIn(written),
      ...reply.usage,
    };
    const signature = `sig${++this.#serial}`;
    if (this.keepsRequests) this.#signatures.set(signature, wire);
    const usage = reply.usage === null ? null : request.usage;
    const events = wire.stream({
      model: request.model,
      searches,
      thinking,
      signature,
      deltas,
      calls,
      usage,
      cutShort: reply.cutShort,
    });

    response.writeHead(200, { "content-type": "text/event-stream" });
    const pauseAt = events.findIndex(({ isText }) => isText) + 1;
    for (const [index, event] of events.entries()) {
      if (index === pauseAt) {
        if (holdUntil) await holdUntil;
        if (breaks === "cleanly") return response.end();
        if (breaks === "by-error-event") return response.end(serialise(wire.errorEvent));
        // Long enough for what was written to be read first.
        if (breaks === "by-reset") return sleep(30).then(() => response.destroy());
      }
      if (response.destroyed) return;
      response.write(serialise(event));
      if (paceMs) await sleep(paceMs);
    }
    response.end();
  }
}
