import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";

// biome-ignore lint/suspicious/noExplicitAny: JSON as it crosses the wire
export type Json = Record<string, any>;

/** Telegram's `{ ok: false }`. */
export class Refusal extends Error {
  readonly code: number;
  readonly parameters?: Json;

  constructor(code: number, description: string, parameters?: Json) {
    super(description);
    this.code = code;
    this.parameters = parameters;
  }
}

/** A refusal that a correct bridge never earns. */
export class Malformed extends Refusal {
  constructor(reason: string) {
    super(400, `Bad Request: ${reason}`);
  }
}

/** A JSON or multipart body. A field that says `attach://` becomes the file that it names. */
export async function readParams(request: IncomingMessage): Promise<Json> {
  const body = await buffer(request);
  const boundary = /boundary=(.+)/.exec(request.headers["content-type"] ?? "")?.[1];
  if (!boundary) return body.length > 0 ? JSON.parse(body.toString()) : {};

  const params: Json = {};
  for (const part of body.toString("latin1").split(`--${boundary}`).slice(1, -1)) {
    const headEnd = part.indexOf("\r\n\r\n");
    const head = Buffer.from(part.slice(0, headEnd), "latin1").toString();
    const data = Buffer.from(part.slice(headEnd + 4, -2), "latin1");
    const name = /filename="?([^";\r]*)/.exec(head)?.[1];
    params[/name="([^"]*)"/.exec(head)?.[1] ?? ""] = name === undefined ? data.toString() : { name, data };
  }
  for (const [field, value] of Object.entries(params))
    if (typeof value === "string" && value.startsWith("attach://")) params[field] = params[value.slice(9)];
  return params;
}
