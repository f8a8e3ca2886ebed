import { isIP } from "node:net";
import { isPathToChat } from "../protocol/links.ts";

/** Text that Markdown leaves exactly as it is. */
export const literal = (text: string): string => text.replace(/[!-/:-@[-`{-~]/g, "\\$&");

export function fenced(code: string, language = ""): string {
  const fence = "`".repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return `${fence}${language}\n${code}\n${fence}`;
}

/** A link to a page of the web app, unless its address means this machine, which on a phone is the phone. */
export function linkTo(publicUrl: string | undefined, path: string, words: string): string | undefined {
  const host = publicUrl && new URL(publicUrl).hostname;
  const isOwnMachine =
    !host || /(^|\.)localhost\.?$|^\[::(1|ffff:7f.*)?\]$/.test(host) || (isIP(host) && /^(127|0)\./.test(host));
  return isOwnMachine ? undefined : `[${words}](${publicUrl}${path})`;
}

/** An agent links to a conversation by its path, which means nothing in an app. Code is left as it is. */
export const withFullLinks = (markdown: string, publicUrl: string | undefined): string =>
  markdown.replace(/(?<!`)(`+)(?!`)[\s\S]*?\1|\[([^[\]\n]{0,300})\]\((\/[^\s()]{0,200})\)/g, (whole, _, words, path) =>
    path && isPathToChat(path) ? (linkTo(publicUrl, path, words) ?? words) : whole,
  );

export const paragraphs = (...texts: (string | false | null | undefined)[]): string =>
  texts.filter(Boolean).join("\n\n");
