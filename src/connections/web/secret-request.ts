// A request in which `{{NAME}}` stands for a secret. Values are put in here, and masked in all that comes back.
import { isUtf8 } from "node:buffer";
import { STATUS_CODES } from "node:http";
import { spellHost, targetOf } from "../../protocol/egress.ts";
import { CadreError } from "../../protocol/errors.ts";
import { isBoundTo, type OpenSecret, secretLimits } from "../../protocol/secrets.ts";
import { inJson, inMarkup, SecretMask } from "../../store/secret-mask.ts";
import { getFollowing, type Reach, requestWeb, type WebResponse, webAddress } from "./request.ts";

/** Each header is a line, `Name: value`. `basic` is `account:password`. */
export type Template = { method: string; url: string; headers?: string[]; basic?: string; body?: string };

export type Filled = { method: string; url: URL; headers: Record<string, string>; body?: string; used: OpenSecret[] };

const placeholder = /\{\{ ?([A-Z][A-Z\d_]*)(\.account)? ?\}\}/g;

/** These would send a request to another host or make a change of a GET, or cut an answer inside a secret. */
const reservedHeader =
  /^(host|forwarded|x-forwarded-.*|x-(http-)?(host|method)(-override)?|connection|upgrade|proxy-.*|content-length|transfer-encoding|accept-(encoding|charset)|range|expect)$/;

/** Cookies are left out: a session is as good as the password that began it. */
const shownHeader =
  /^(content-type|location|link|etag|retry-after|www-authenticate|allow|(x-)?rate-?limit.*|x-total.*|x-next.*)$/;

const invalid = (message: string): CadreError => new CadreError("invalid", message);

export function requireSecret(secrets: OpenSecret[], name: string): OpenSecret {
  const secret = secrets.find((each) => each.name === name);
  if (secret) return secret;
  throw new CadreError(
    "not_found",
    `No secret ${name} can be used here. See list_secrets, or get it with ask_secret, which also binds a key that was typed into chat.`,
  );
}

function requireBinding(secret: OpenSecret, url: URL, allowPrivate: readonly string[]): void {
  const target = targetOf(url);
  if (url.protocol !== "https:" && !(target && allowPrivate.includes(spellHost(target))))
    throw new CadreError("forbidden", `${secret.name} is sent only over HTTPS. Nothing was sent.`);
  if (!target || !isBoundTo(secret, target)) {
    throw new CadreError(
      "forbidden",
      `${secret.name} is bound to ${secret.hosts.join(", ")}, and goes nowhere else. Nothing was sent.`,
    );
  }
}

function escapeFor(mediaType: string): (value: string) => string {
  if (/json/i.test(mediaType)) return inJson;
  if (/urlencoded/i.test(mediaType)) return encodeURIComponent;
  return /xml/i.test(mediaType) ? inMarkup : String;
}

/** Refuses unless every secret that the request names is bound to its host. */
export function fillRequest(template: Template, secrets: OpenSecret[], allowPrivate: readonly string[]): Filled {
  const { method, basic, body } = template;
  if (/^[^/]*\/*[^/?#]*[{}]/.test(template.url))
    throw invalid("A secret cannot be part of the host. Nothing was sent.");
  const written = webAddress(template.url);
  const used = new Set<OpenSecret>();
  const fill = (text: string, encode: (value: string) => string = String): string =>
    text.replace(placeholder, (_, name: string, wantsAccount?: string) => {
      const secret = requireSecret(secrets, name);
      requireBinding(secret, written, allowPrivate);
      used.add(secret);
      const value = wantsAccount ? secret.account : secret.value;
      if (value === undefined) throw invalid(`${name} has no account.`);
      return encode(value);
    });

  const url = webAddress(fill(template.url, encodeURIComponent));
  if (url.origin !== written.origin) throw invalid("A secret cannot be part of the host. Nothing was sent.");
  const headers = new Map([["user-agent", "Cadre"]]);
  if (body)
    headers.set("content-type", /^\s*[{[]/.test(body) ? "application/json" : "application/x-www-form-urlencoded");
  for (const line of template.headers ?? []) {
    const [, name, value = ""] = /^([\w-]+):(.*)$/s.exec(line.trim()) ?? [];
    if (!name) throw invalid("Write each header as Name: value.");
    if (reservedHeader.test(name.toLowerCase())) throw invalid(`The header ${name} cannot be set.`);
    const filled = fill(value.trim());
    if (/[^\t -~]/.test(filled)) throw invalid(`The header ${name} may hold only plain ASCII, on one line.`);
    headers.set(name.toLowerCase(), filled);
  }
  if (basic) headers.set("authorization", `Basic ${Buffer.from(fill(basic)).toString("base64")}`);
  const filledBody = body && fill(body, escapeFor(headers.get("content-type") ?? ""));
  if (filledBody) headers.set("content-length", String(Buffer.byteLength(filledBody)));
  return { method, url, headers: Object.fromEntries(headers), body: filledBody, used: [...used] };
}

function describe({ status, headers, body, truncated }: WebResponse, mask: SecretMask): string {
  const lines = Object.entries(headers).flatMap(([name, value]) => (shownHeader.test(name) ? `${name}: ${value}` : []));
  const head = mask.apply([`${status} ${STATUS_CODES[status] ?? ""}`.trim(), ...lines].join("\n"));
  if (headers.location && status >= 300 && status < 400) return `${head}\n\n[The redirect was not followed.]`;
  if (body.includes(0) || !(truncated || isUtf8(body)))
    return `${head}\n\n[${body.length} bytes that are not UTF-8 text are not shown.]`;
  // The cut may fall inside a secret, or inside one of its characters.
  const { shown } = mask.split(new TextDecoder().decode(body, { stream: true }), truncated);
  return `${head}\n\n${shown}${truncated ? `\n[Cut off at ${body.length / 1024} KiB. Ask for less.]` : ""}`.trimEnd();
}

/** A GET follows redirects within its origin, and nothing else follows any. Every one of `secrets` is masked, used or not. */
export async function sendFilled(
  reach: Reach,
  { method, url, headers, body, used }: Filled,
  secrets: OpenSecret[],
  signal: AbortSignal,
): Promise<{ status: number; text: string }> {
  const basic = /^Basic (\S{8,})/.exec(headers.authorization ?? "")?.[1];
  const mask = new SecretMask([...secrets, ...(basic && used[0] ? [{ name: used[0].name, value: basic }] : [])]);
  const { timeoutMs, answerBytes: maxBytes } = secretLimits.request;
  const request = { url, headers, timeoutMs, maxBytes, signal };
  try {
    const response = await (method === "GET"
      ? getFollowing(reach, { ...request, mayFollow: ({ origin }) => origin === url.origin })
      : requestWeb(reach, { ...request, method, body }));
    return { status: response.status, text: describe(response, mask) };
  } catch (error) {
    if (!(error instanceof CadreError)) throw error;
    const isInDoubt = method !== "GET" && error.code === "provider_failed";
    const doubt = isInDoubt ? " It may have taken effect all the same, so check before you send it again." : "";
    throw new CadreError(error.code, mask.apply(error.message) + doubt);
  }
}
