import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import { connect, type TLSSocket } from "node:tls";
import { defaultEgress, spellHost } from "../../protocol/egress.ts";
import { CadreError } from "../../protocol/errors.ts";
import { type MailAccount, type MailServer, mailLimits } from "../../protocol/mail.ts";
import { mailPresets, presetOf } from "../../protocol/mail-presets.ts";
import type { Dialler } from "../../sandbox/walls.ts";
import { unlessAborted } from "../../store/patience.ts";
import { unreachable } from "../unreachable.ts";

/** All that it takes to reach a person's servers. */
export type Login = MailAccount & { password: string; dialler: Dialler; signal: AbortSignal };

type Side = "imap" | "smtp";

/** What either library may put on an error. */
type Failure = Error &
  Partial<Record<"code" | "originalCode" | "response" | "responseText", string>> & {
    authenticationFailed?: boolean;
    tlsFailed?: boolean;
  };

const sides = { imap: "Incoming mail (IMAP)", smtp: "Outgoing mail (SMTP)" };

export const startTls = (socket: Socket, { host }: MailServer): TLSSocket =>
  connect({ socket, host, servername: isIP(host) ? undefined : host });

/** A server's own words, on one line. One that is given a password may repeat it. */
export function serverWords({ response, responseText }: Partial<Failure>, { password }: Login): string {
  const said = responseText ?? (typeof response === "string" ? response : "");
  const words = said.replaceAll(password, "…").replace(/[\s\p{Cc}]+/gu, " ");
  return words.slice(0, 300).toWellFormed().trim().replace(/\.$/, "");
}

function explain(error: Failure, login: Login, side: Side): string {
  if (error instanceof CadreError) return error.message;
  const host = spellHost(login[side]);
  const code = error.originalCode ?? error.code ?? "";
  const said = serverWords(error, login);
  if (error.authenticationFailed || code === "EAUTH") {
    const preset = presetOf(login);
    const hint = preset ? ` ${mailPresets[preset].passwordHint}` : "";
    return `${host} did not accept the username and password${said && ` (${said})`}.${hint}`;
  }
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) return unreachable(host, { code }).message;
  if (error.tlsFailed || /TLS|SSL/.test(code))
    return `${host} did not agree on encryption. Check the port, and whether it takes TLS or STARTTLS.`;
  if (/TIME/i.test(code)) return `${host} did not answer in time. Check the port and its encryption.`;
  return said ? `${host} refused: ${said}.` : `The connection to ${host} was lost.`;
}

async function dial({ dialler }: Login, server: MailServer, signal: AbortSignal): Promise<Socket> {
  const host = spellHost(server);
  const unlessListed = "An admin can allow its host and port with CADRE_ALLOW_PRIVATE.";
  if (server.security === "none" && !dialler.allowPrivate.includes(host))
    throw new CadreError("forbidden", `The password would go to ${host} unencrypted. ${unlessListed}`);
  return dialler.dial(defaultEgress, server, signal).catch(({ code, message }: CadreError) => {
    throw code === "forbidden"
      ? new CadreError(code, `${host} is not on the public internet. ${unlessListed}`)
      : new CadreError(code, `${host} could not be reached. ${message}`);
  });
}

/** Lends `use` a socket that has passed the address guard, for a limited time. Any failure names its side, in plain words. */
export async function withConnection<T>(login: Login, side: Side, use: (socket: Socket) => Promise<T>): Promise<T> {
  const server = login[side];
  const over = new AbortController();
  const giveUp = (): void => over.abort({ code: "ETIMEDOUT" });
  const deadline = setTimeout(giveUp, mailLimits.connectionMs);
  const handshake = setTimeout(giveUp, mailLimits.silenceMs);
  login.signal.addEventListener("abort", giveUp);
  let socket: Socket | undefined;
  try {
    login.signal.throwIfAborted();
    socket = await dial(login, server, over.signal);
    socket.allowHalfOpen = false;
    if (server.security === "tls") {
      socket = startTls(socket, server).on("error", () => {});
      await unlessAborted(once(socket, "secureConnect"), over.signal);
    }
    clearTimeout(handshake);
    return await unlessAborted(use(socket), over.signal);
  } catch (error) {
    const code = error instanceof CadreError ? error.code : "provider_failed";
    throw new CadreError(code, `${sides[side]}: ${explain(error as Failure, login, side)}`);
  } finally {
    clearTimeout(deadline);
    clearTimeout(handshake);
    login.signal.removeEventListener("abort", giveUp);
    socket?.destroy();
  }
}
