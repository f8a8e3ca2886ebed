import { type EmailContent, mailLimits } from "../../protocol/mail.ts";
import { type Address, plainAddress, spellAddresses } from "./addresses.ts";
import type { Heading } from "./reading.ts";

/** Whom an answer goes to, and under what subject. An answer to one's own message goes to those who got it. */
export function replyTo(original: Heading, own: string, toAll: boolean): Pick<EmailContent, "to" | "cc" | "subject"> {
  const taken = new Set([own.toLowerCase()]);
  const others = (list: Address[]): Address[] =>
    list.flatMap(({ name, address: given }) => {
      const address = plainAddress(given);
      if (!address || taken.has(address.toLowerCase())) return [];
      taken.add(address.toLowerCase());
      return { name: name.slice(0, 80), address };
    });

  const isOwn = original.from.some(({ address }) => taken.has(address.toLowerCase()));
  const to = others(isOwn ? original.to : original.replyTo.length > 0 ? original.replyTo : original.from);
  const cc = toAll ? others([...original.to, ...original.cc]) : [];
  const subject = original.subject.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return {
    to: spellAddresses(to) || (isOwn ? own : ""),
    cc: spellAddresses(cc),
    subject: (/^re:/i.test(subject) ? subject : `Re: ${subject}`).slice(0, mailLimits.subjectChars),
  };
}
