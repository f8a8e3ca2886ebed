// Its library is large, so import this file on first use.
import type { Socket } from "node:net";
import { ImapFlow, type ListResponse } from "imapflow";
import { CadreError } from "../../protocol/errors.ts";
import { mailLimits } from "../../protocol/mail.ts";
import { type Login, startTls, withConnection } from "./connection.ts";

const mostResponseBytes = 16 * 2 ** 20;

/** A server turns away an account that has more than about ten connections, its person's own programs included. */
const mostAtOnce = 4;
const sessions = new Map<string, Set<Promise<unknown>>>();

export async function withImap<T>(login: Login, use: (imap: ImapFlow) => Promise<T>): Promise<T> {
  const account = `${login.imap.host} ${login.username}`;
  while ((sessions.get(account)?.size ?? 0) >= mostAtOnce) await Promise.race(sessions.get(account) ?? []);
  const open = sessions.get(account) ?? new Set();
  const session = inSession(login, use);
  const ended: Promise<unknown> = Promise.allSettled([session]).then(
    () => open.delete(ended) && open.size === 0 && sessions.delete(account),
  );
  sessions.set(account, open.add(ended));
  return session;
}

function inSession<T>(login: Login, use: (imap: ImapFlow) => Promise<T>): Promise<T> {
  const { host, port, security } = login.imap;
  return withConnection(login, "imap", async (socket) => {
    const imap = new ImapFlow({
      host,
      port,
      secure: security === "tls",
      doSTARTTLS: security === "starttls",
      auth: { user: login.username, pass: login.password },
      transport: {
        connect(_, onConnect) {
          setImmediate(onConnect);
          return socket;
        },
        upgrade: (plain, _, onSecure) => startTls(plain as Socket, login.imap).once("secureConnect", onSecure),
      },
      logger: false,
      disableAutoIdle: true,
      disableCompression: true,
      greetingTimeout: mailLimits.silenceMs,
      socketTimeout: mailLimits.confirmMs,
      maxLiteralSize: mostResponseBytes,
      maxResponseSize: mostResponseBytes,
    });
    // The command that is under way fails too.
    imap.on("error", () => {});
    try {
      await imap.connect();
      return await use(imap);
    } finally {
      imap.close();
    }
  });
}

export const verifyImap = (login: Login): Promise<unknown> =>
  withImap(login, (imap) => imap.mailboxOpen("INBOX", { readOnly: true }));

export const foldersOf = async (imap: ImapFlow): Promise<ListResponse[]> =>
  (await imap.list()).filter(({ flags }) => !flags.has("\\Noselect"));

/** A server may have filed it by itself, and so may a try that a crash cut short. */
export function fileInSent(login: Login, messageId: string, message: Buffer): Promise<void> {
  return withImap(login, async (imap) => {
    const { path } =
      (await foldersOf(imap)).find(({ specialUse }) => specialUse === "\\Sent") ?? (await imap.mailboxCreate("Sent"));
    await imap.mailboxOpen(path);
    const copies = await imap.search({ header: { "message-id": messageId } });
    if (copies && copies.length > 0) return;
    if (!(await imap.append(path, message, ["\\Seen"])))
      throw new CadreError("provider_failed", "The server did not take it.");
  });
}
