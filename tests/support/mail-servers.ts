import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { ImapFlow } from "imapflow";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import { expect } from "vitest";
import { freePort, scratchDir } from "./hub-process.ts";
import { dovecotPath } from "./parts.ts";

export const me = "owner@example.com";
export const password = "correct-horse-battery";
const host = "127.0.0.1";

function makeCertificate(dir: string) {
  const [key, cert] = [join(dir, "key.pem"), join(dir, "cert.pem")];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mail -addext subjectAltName=IP:${host}`;
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { key, cert };
}

/** Dovecot will not touch mail as root, and anyone else can only run it as themselves. */
function dovecotConfig(dir: string, ports: { plain: number; tls: number }, { key, cert }) {
  const isRoot = process.getuid() === 0;
  const user = isRoot ? "nobody" : userInfo().username;
  const group = execFileSync("id", ["-gn", user], { encoding: "utf8" }).trim();
  return `
    base_dir = ${dir}/run
    state_dir = ${dir}/run
    log_path = ${dir}/log
    protocols = imap
    listen = ${host}
    ssl_cert = <${cert}
    ssl_key = <${key}
    auth_failure_delay = 0
    first_valid_uid = 1
    mail_fsync = never
    mail_location = maildir:${dir}/mail/%u
    ${isRoot ? "" : `default_login_user = ${user}\ndefault_internal_user = ${user}\ndefault_internal_group = ${group}`}
    passdb {
      driver = static
      args = password=${password} nodelay=y
    }
    userdb {
      driver = static
      args = uid=${user} gid=${group} home=${dir}/mail/%u
    }
    namespace inbox {
      inbox = yes
      mailbox "Sent Items" {
        special_use = \\Sent
        auto = create
      }
    }
    service anvil {
      chroot =
      unix_listener anvil-auth-penalty {
        mode = 0
      }
    }
    service imap-login {
      chroot =
      inet_listener imap {
        port = ${ports.plain}
      }
      inet_listener imaps {
        port = ${ports.tls}
      }
    }
  `;
}

async function startDovecot(dir: string, certificate) {
  const ports = { plain: await freePort(), tls: await freePort() };
  mkdirSync(join(dir, "mail"));
  chmodSync(dir, 0o755);
  chmodSync(join(dir, "mail"), 0o777);
  writeFileSync(join(dir, "dovecot.conf"), dovecotConfig(dir, ports, certificate));
  const child = spawn(dovecotPath, ["-F", "-c", join(dir, "dovecot.conf")], { stdio: ["ignore", "ignore", "inherit"] });
  const exit = once(child, "exit");
  const greets = () => {
    const socket = connect(ports.plain, host);
    return once(socket, "data").finally(() => socket.destroy());
  };
  await expect.poll(greets, { timeout: 30_000, interval: 20 }).toBeTruthy();
  return { ports, stop: () => (child.kill() ? exit : undefined) };
}

const refusal = (responseCode: number, message: string) => Object.assign(new Error(message), { responseCode });

/** What the SMTP server does with the next message, once it has all of it. It may also be a function to await first. */
type Trouble = "refuses" | "hangs-up" | "hangs" | ((raw: Buffer) => Promise<unknown>);

/** Debian's Dovecot and smtp-server on loopback. Any username has a mailbox of its own. */
export async function startMailServers() {
  const dir = scratchDir();
  const certificate = makeCertificate(dir);
  const dovecot = await startDovecot(dir, certificate);
  /** All that has reached the SMTP server in full, whatever it then answered. */
  const received = [];
  const troubles: Trouble[] = [];

  async function startSmtp(options: object) {
    const hangUp = () => {
      for (const connection of server.connections) connection._socket.destroy();
    };
    const server = new SMTPServer({
      key: readFileSync(certificate.key),
      cert: readFileSync(certificate.cert),
      disableReverseLookup: true,
      closeTimeout: 1,
      onAuth: (auth, _, done) =>
        auth.password === password ? done(null, { user: auth.username }) : done(refusal(535, "Bad credentials")),
      onRcptTo({ address }, _, done) {
        if (address.startsWith("hangs-up@")) hangUp();
        else done(address.startsWith("unknown") ? refusal(550, "No such user") : undefined);
      },
      async onData(stream, { envelope, secure }, done) {
        const recipients = envelope.rcptTo.map(({ address }) => address);
        const raw = await buffer(stream);
        const trouble = troubles.shift();
        received.push({ ...(await PostalMime.parse(raw)), raw: String(raw), recipients, secure });
        if (trouble === "hangs-up") return hangUp();
        if (typeof trouble === "function") await trouble(raw);
        if (trouble !== "hangs") done(trouble === "refuses" ? refusal(554, "That looks like spam") : undefined);
      },
      ...options,
    }).on("error", () => {});
    await once(server.listen(0, host), "listening");
    return server;
  }
  const smtp = {
    none: await startSmtp({ allowInsecureAuth: true, disabledCommands: ["STARTTLS"] }),
    starttls: await startSmtp({}),
    tls: await startSmtp({ secure: true }),
  };
  const serversFor = (security: keyof typeof smtp) => ({
    imap: { host, port: security === "tls" ? dovecot.ports.tls : dovecot.ports.plain, security },
    smtp: { host, port: smtp[security].server.address().port, security },
  });
  const ports = [...Object.values(dovecot.ports), ...Object.keys(smtp).map((name) => serversFor(name).smtp.port)];

  return {
    received,
    troubles,
    certificate: certificate.cert,
    env: { CADRE_ALLOW_PRIVATE: ports.map((port) => `${host}:${port}`).join(",") },
    /** One mailbox, as another mail program sees it. */
    mailbox(username: string) {
      async function withImap(use) {
        const auth = { user: username, pass: password };
        const imap = new ImapFlow({ host, port: dovecot.ports.plain, doSTARTTLS: false, auth, logger: false });
        await imap.connect();
        return use(imap).finally(() => imap.close());
      }
      return {
        /** The body of `PUT /api/mailbox`. */
        account: (security = "none") => ({
          address: me,
          name: "The Owner",
          username,
          password,
          ...serversFor(security),
        }),
        add: (messages: (string | Buffer)[], folder = "INBOX") =>
          withImap(async (imap) => {
            for (const message of messages) await imap.append(folder, message);
          }),
        list: (folder = "Sent Items") =>
          withImap(async (imap) => {
            const { exists } = await imap.mailboxOpen(folder, { readOnly: true });
            const all = exists ? await imap.fetchAll("1:*", { source: true, flags: true }) : [];
            return all.map(({ source, flags }) => ({ raw: String(source), isSeen: flags.has("\\Seen") }));
          }),
      };
    },
    async stop() {
      await Promise.all([dovecot.stop(), ...Object.values(smtp).map((one) => new Promise((done) => one.close(done)))]);
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
