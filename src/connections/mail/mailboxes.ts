import { isDeepStrictEqual } from "node:util";
import type { Actor } from "../../protocol/access.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { MailAccount, Mailbox, MailboxSave } from "../../protocol/mail.ts";
import { mailPresets, presetOf } from "../../protocol/mail-presets.ts";
import type { Dialler } from "../../sandbox/walls.ts";
import type { Db, Store, Tx } from "../../store/store.ts";
import type { Vault } from "../../store/vault.ts";
import { plainAddress } from "./addresses.ts";
import type { Login } from "./connection.ts";

export type MailContext = { store: Store; vault: Vault; walls: { dialler: Dialler } };

type Owner = Pick<Actor, "id">;

const secretOf = ({ id }: Owner): string => `mailbox:${id}`;

const announce = (tx: Tx, { id }: Owner): void => tx.emit({ type: "changed", resource: "person", id });

export async function getMailbox(db: Db, { id: personId }: Owner): Promise<Mailbox> {
  const row = await db.mailbox.findUnique({ where: { personId } });
  return row ? { account: JSON.parse(row.account), review: row.review } : { review: true };
}

export async function requireMailbox(db: Db, owner: Owner): Promise<Required<Mailbox>> {
  const { account, review } = await getMailbox(db, owner);
  if (!account) throw new CadreError("conflict", "No mailbox is connected. Connect one in Settings → Mail.");
  return { account, review };
}

export async function loginOf({ store, vault, walls }: MailContext, owner: Owner, signal: AbortSignal): Promise<Login> {
  const { account } = await requireMailbox(store.read, owner);
  const password = await vault.get(store.read, secretOf(owner));
  // A save between the two reads would give one server's password to another.
  if (!password || !isDeepStrictEqual(account, (await getMailbox(store.read, owner)).account))
    throw new CadreError("conflict", "The mailbox's password is missing. Enter it again in Settings → Mail.");
  return { ...account, password, dialler: walls.dialler, signal };
}

function toAccount(actor: Actor, { preset, name = actor.name, username, ...given }: MailboxSave): MailAccount {
  const address = plainAddress(given.address);
  if (!address) throw new CadreError("invalid", "That is not an e-mail address. Write it as name@example.com.");
  const { imap, smtp } = { ...(preset && mailPresets[preset]), ...given };
  if (!imap || !smtp) throw new CadreError("invalid", "Choose a preset, or give both the IMAP and the SMTP server.");
  return { address, name, username: username || address, imap, smtp };
}

/** A stored password goes only where it was first meant to. */
async function keptPassword({ store, vault }: MailContext, actor: Actor, next: MailAccount): Promise<string> {
  const password = await vault.get(store.read, secretOf(actor));
  const { account } = await getMailbox(store.read, actor);
  if (password && isDeepStrictEqual(account, { ...next, name: account?.name, address: account?.address }))
    return password;
  throw new CadreError(
    "invalid",
    `Enter the password${password ? " again, since a server or the username changed" : ""}.`,
  );
}

/** Signs in to both servers first, and changes nothing unless both let it in. */
export async function saveMailbox(ctx: MailContext, actor: Actor, input: MailboxSave): Promise<Mailbox> {
  const account = toAccount(actor, input);
  // Google shows an app password in groups of four.
  const typed = presetOf(account) === "gmail" ? input.password?.replace(/\s/g, "") : input.password;
  const password = typed || (await keptPassword(ctx, actor, account));
  const login = { ...account, password, dialler: ctx.walls.dialler, signal: new AbortController().signal };
  const [{ verifyImap }, { verifySmtp }] = await Promise.all([import("./imap.ts"), import("./smtp.ts")]);
  const tries = await Promise.allSettled([verifyImap(login), verifySmtp(login)]);
  const problems = tries.flatMap((tried) => (tried.status === "rejected" ? tried.reason.message : []));
  if (problems.length > 0) throw new CadreError("invalid", problems.join("\n"));

  return ctx.store.write(async (tx) => {
    const row = { personId: actor.id, account: JSON.stringify(account) };
    await tx.db.mailbox.upsert({ where: { personId: actor.id }, create: row, update: row });
    await ctx.vault.put(tx, secretOf(actor), password);
    announce(tx, actor);
    return getMailbox(tx.db, actor);
  });
}

export function setReview(store: Store, actor: Actor, review: boolean): Promise<Mailbox> {
  return store.write(async (tx) => {
    const { account } = await requireMailbox(tx.db, actor);
    await tx.db.mailbox.updateMany({ where: { personId: actor.id }, data: { review } });
    announce(tx, actor);
    return { account, review };
  });
}

/** Drafts stay, and can be sent once a mailbox is connected again. */
export function disconnectMailbox({ store, vault }: MailContext, actor: Actor): Promise<void> {
  return store.write(async (tx) => {
    await tx.db.mailbox.deleteMany({ where: { personId: actor.id } });
    await vault.remove(tx, secretOf(actor));
    announce(tx, actor);
  });
}
