// Its library is large, so import this file on first use.
import { Readable } from "node:stream";
import MailComposer from "nodemailer/lib/mail-composer";
import SMTPConnection, { type SMTPConnectionSendInfo } from "nodemailer/lib/smtp-connection";
import { CadreError } from "../../protocol/errors.ts";
import { type EmailContent, mailLimits } from "../../protocol/mail.ts";
import { parseAddresses, recipientsOf } from "./addresses.ts";
import { type Login, serverWords, withConnection } from "./connection.ts";

export type Outgoing = EmailContent & { from: string; messageId: string; references: string[]; date: Date };

/** `refused` means that it surely did not go. What was `sent` has a problem if it did not go to everyone. */
export type Handover = { outcome: "sent"; problem?: string } | { outcome: "refused" | "unconfirmed"; problem: string };

type Rejection = { recipient?: string; response?: string };

/** Only the sender's own copy says who was in Bcc. */
export function compose(email: Outgoing, { isOwnCopy = false } = {}): Promise<Buffer> {
  const { from, subject, body, messageId, references, date } = email;
  const message = new MailComposer({
    ...recipientsOf(email),
    from: parseAddresses(from, "From")[0],
    text: body.replace(/\r\n?|\n/g, "\r\n"),
    inReplyTo: references.at(-1),
    subject,
    messageId,
    references,
    date,
  }).compile();
  message.keepBcc = isOwnCopy;
  return message.build();
}

function withSmtp<T>(login: Login, use: (smtp: SMTPConnection) => Promise<T>): Promise<T> {
  const { host, port, security } = login.smtp;
  return withConnection(login, "smtp", (connection) => {
    const smtp = new SMTPConnection({
      connection,
      host,
      port,
      secure: security === "tls",
      secured: security === "tls",
      requireTLS: security === "starttls",
      ignoreTLS: security === "none",
      greetingTimeout: mailLimits.silenceMs,
      socketTimeout: mailLimits.confirmMs,
      // The machine's own name would go into every message's headers.
      name: "[127.0.0.1]",
    });
    return new Promise<T>((resolve, reject) => {
      smtp.on("error", reject);
      smtp.connect((error) => {
        if (error) return reject(error);
        smtp.login({ user: login.username, pass: login.password }, (error) =>
          error ? reject(error) : use(smtp).then(resolve, reject),
        );
      });
    }).finally(() => smtp.close());
  });
}

export const verifySmtp = (login: Login): Promise<void> => withSmtp(login, async () => {});

/**
 * Tries once. `beforeHandover` is awaited when the server is ready for the message and has none of it, which is the
 * last moment at which it has surely not gone. If it rejects, nothing is sent.
 */
export async function sendBySmtp(
  login: Login,
  email: Outgoing,
  beforeHandover: () => Promise<void>,
): Promise<Handover> {
  const message = await compose(email);
  const recipients = Object.values(recipientsOf(email)).flatMap((list) => list.map(({ address }) => address));
  const envelope = { from: login.address, to: [...new Set(recipients)], size: message.length };
  const named = (rejections: Rejection[]): string =>
    rejections.map((rejection) => `${rejection.recipient} (${serverWords(rejection, login)})`).join(", ");

  let mayHaveGone = false;
  async function* handOver(): AsyncGenerator<Buffer> {
    await beforeHandover();
    mayHaveGone = true;
    yield message;
  }
  const send = (smtp: SMTPConnection): Promise<SMTPConnectionSendInfo> =>
    new Promise((resolve, reject) =>
      smtp.send(envelope, Readable.from(handOver()), (error, info) => {
        if (!error) return resolve(info as SMTPConnectionSendInfo);
        if (error.command === "DATA" && (error.responseCode ?? 0) >= 400) mayHaveGone = false;
        const { rejectedErrors } = error;
        reject(rejectedErrors ? new CadreError("invalid", `The server refused ${named(rejectedErrors)}.`) : error);
      }),
    );

  try {
    const { rejectedErrors } = await withSmtp(login, send);
    return { outcome: "sent", problem: rejectedErrors && `It did not go to ${named(rejectedErrors)}.` };
  } catch (error) {
    return { outcome: mayHaveGone ? "unconfirmed" : "refused", problem: (error as CadreError).message };
  }
}
