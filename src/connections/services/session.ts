import {
  Client,
  InsufficientScopeError,
  type jsonSchemaValidator,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { CadreError } from "../../protocol/errors.ts";
import { serviceLimits } from "../../protocol/services.ts";
import { unlessAborted } from "../../store/patience.ts";
import { clip, storable } from "../../store/text.ts";
import type { Mask } from "./credentials.ts";
import { type ListedTool, type Listing, toListing } from "./listing.ts";
import { type Outcome, toOutcome } from "./outcome.ts";

/** The server is silent, so a second try would only double the wait. */
export class Silence extends CadreError {
  constructor(ms: number) {
    super("provider_failed", `It did not answer within ${Math.ceil(ms / 1000)} s.`);
  }
}

const Page = z.looseObject({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** A result is only text to the model, so the server's schema for it is never run. */
const acceptingAll: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

export const statusOf = (error: unknown): number | undefined =>
  error instanceof SdkHttpError ? error.status : error instanceof SseError ? error.code : undefined;

/** One connection to a server. All that comes out of it is masked, and each failure is a CadreError. */
export class Session {
  readonly mask: Mask;
  /** It has listed its tools before, so a failure to do so now may only mean that the server has forgotten it. */
  hasWorked = false;
  readonly #version: string;
  readonly #ending = new AbortController();
  #client: Promise<Client> = new Promise(() => {});

  constructor(mask: Mask, version: string) {
    this.mask = mask;
    this.#version = version;
  }

  get ending(): AbortSignal {
    return this.#ending.signal;
  }

  end(reason = new CadreError("provider_failed", "The connection was closed.")): void {
    this.#ending.abort(reason);
  }

  /** Whoever uses the session waits for `connecting`, and hears of its failure. */
  open(ms: number, connecting: () => Promise<Client>): this {
    this.#client = this.#within(ms, connecting);
    this.#client.catch(() => {});
    return this;
  }

  /** Cadre offers a server nothing: no sampling, roots or questions. `auto` first asks whether it speaks the newest protocol. */
  async connect(transport: Transport, mode: "auto" | "legacy"): Promise<Client> {
    this.ending.throwIfAborted();
    const client = new Client(
      { name: "Cadre", version: this.#version },
      { versionNegotiation: { mode }, jsonSchemaValidator: acceptingAll, logger: {} },
    );
    this.ending.addEventListener("abort", () => void transport.close());
    await client.connect(transport, { timeout: serviceLimits.startMs + serviceLimits.answerMs });
    return client;
  }

  async list(signal: AbortSignal): Promise<Listing> {
    const client = await unlessAborted(unlessAborted(this.#client, this.ending), signal);
    const listing = this.#within(serviceLimits.answerMs, async () => toListing(await pagesOf(client), this.mask));
    const listed = await unlessAborted(listing, signal);
    this.hasWorked = true;
    return listed;
  }

  /** The server's "no" is an outcome. What is thrown leaves open whether the tool has run. */
  async call({ name, schema }: ListedTool, input: Record<string, unknown>, signal: AbortSignal): Promise<Outcome> {
    const client = await this.#client;
    const options = {
      signal,
      timeout: serviceLimits.callMs,
      onprogress() {},
      resetTimeoutOnProgress: true,
      maxTotalTimeout: serviceLimits.longestCallMs,
      toolDefinition: { name, inputSchema: schema as Tool["inputSchema"] },
    };
    try {
      const result = await unlessAborted(client.callTool({ name, arguments: input }, options), this.ending);
      return toOutcome(result, this.mask);
    } catch (error) {
      signal.throwIfAborted();
      this.ending.throwIfAborted();
      if (!(error instanceof ProtocolError)) throw this.#explain(error);
      return toOutcome({ isError: true, content: [{ type: "text", text: error.message }] }, this.mask);
    }
  }

  /** A failure to connect or to list ends the session, so that the next call begins afresh. */
  async #within<T>(ms: number, work: () => Promise<T>): Promise<T> {
    const timer = setTimeout(() => this.end(new Silence(ms)), ms);
    try {
      return await unlessAborted(work(), this.ending);
    } catch (error) {
      this.end(this.#explain(error));
      throw this.ending.reason;
    } finally {
      clearTimeout(timer);
    }
  }

  #explain(error: unknown): CadreError {
    if (error instanceof CadreError) return error;
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)
      return new Silence((error.data as { maxTotalTimeout?: number })?.maxTotalTimeout ?? serviceLimits.callMs);
    const status = statusOf(error);
    const said = storable(clip(this.mask.hide((error as Error).message ?? ""), 400)).replace(/\s+/g, " ");
    if (status === 403 || error instanceof InsufficientScopeError)
      return new CadreError("forbidden", "It refused access (HTTP 403). Check what the account may do.");
    if (status && status >= 300) {
      const advice = status < 429 ? " Check the address: it often ends in /mcp." : "";
      return new CadreError("provider_failed", `It answered with HTTP ${status}.${advice}`);
    }
    return new CadreError("provider_failed", `It did not answer as an MCP server does (${said}).`);
  }
}

async function pagesOf(client: Client): Promise<unknown[]> {
  const tools: unknown[] = [];
  if (!client.getServerCapabilities()?.tools) return tools;
  let cursor: string | undefined;
  let bytes = 0;
  for (let pages = 0; pages < serviceLimits.pages; pages++) {
    const page = await client.request({ method: "tools/list", params: cursor ? { cursor } : {} }, Page);
    bytes += Buffer.byteLength(JSON.stringify(page));
    if (tools.length + page.tools.length > serviceLimits.tools)
      throw new CadreError("too_large", `It lists more than ${serviceLimits.tools} tools.`);
    if (bytes > serviceLimits.listingBytes)
      throw new CadreError("too_large", `Its list of tools is over ${serviceLimits.listingBytes / 2 ** 20} MiB.`);
    tools.push(...page.tools);
    if (!page.nextCursor) return tools;
    cursor = page.nextCursor;
  }
  throw new CadreError("too_large", `Its list of tools goes on past ${serviceLimits.pages} pages.`);
}
