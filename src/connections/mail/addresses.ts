import { domainToASCII } from "node:url";
import { CadreError } from "../../protocol/errors.ts";
import { type EmailContent, mailLimits } from "../../protocol/mail.ts";

// Mail libraries guess at what a broken address meant. Here it is refused, so that a card shows where its e-mail goes.

export type Address = { name: string; address: string };

export type Recipients = Record<"to" | "cc" | "bcc", Address[]>;

const atom = "[\\p{L}\\p{M}\\p{N}!#$%&'*+/=?^_`{|}~-]+";
const bare = new RegExp(`^(${atom}(?:\\.${atom})*)@([\\p{L}\\p{M}\\p{N}.-]+)$`, "u");
const named = /^(?:"([^"]*)"\s*|([^"<>@]*))<([^<>]*)>$/;

/** The domain comes back in ASCII, in which one that only looks like another shows as what it is. */
export function plainAddress(text: string): string | undefined {
  const [, local, domain = ""] = (text.length <= 254 && bare.exec(text)) || [];
  const ascii = domainToASCII(domain);
  return local && /^([a-z\d]([a-z\d-]*[a-z\d])?\.)+[a-z][a-z\d-]+$/.test(ascii) ? `${local}@${ascii}` : undefined;
}

export function parseAddresses(list: string, label: string): Address[] {
  const items = (list.match(/(?:"[^"]*"|[^,;])+/g) ?? []).map((item) => item.trim()).filter(Boolean);
  return items.map((item) => {
    const [, quoted, unquoted = "", inBrackets = item] = named.exec(item) ?? [];
    const address = plainAddress(inBrackets.trim());
    if (address) return { name: (quoted ?? unquoted).trim(), address };
    throw new CadreError(
      "invalid",
      `${label}: “${item.slice(0, 80)}” is not an e-mail address. Write name@example.com, with commas between several.`,
    );
  });
}

function spellAddress({ name, address }: Address): string {
  const words = name.replace(/["\\\s\p{Cc}]+/gu, " ").trim();
  if (!words || words === address) return address;
  return `${/[,;<>@]/.test(words) ? `"${words}"` : words} <${address}>`;
}

export const spellAddresses = (list: Address[]): string => list.map(spellAddress).join(", ");

/** Refuses an e-mail that could not be sent to all whom it names. */
export function recipientsOf({ to, cc, bcc }: Pick<EmailContent, keyof Recipients>): Recipients {
  const lists = { to: parseAddresses(to, "To"), cc: parseAddresses(cc, "Cc"), bcc: parseAddresses(bcc, "Bcc") };
  const count = Object.values(lists).flat().length;
  if (count === 0) throw new CadreError("invalid", "Say whom it is for.");
  if (count > mailLimits.recipients)
    throw new CadreError("too_large", `An e-mail can go to at most ${mailLimits.recipients} addresses.`);
  return lists;
}
