// The SKILL.md folder format, as agentskills.io specifies it.
import { isUtf8 } from "node:buffer";
import type { Document } from "yaml";
import { z } from "zod";
import { encodingByMark } from "../protocol/byte-order-mark.ts";
import { CadreError, describeIssues } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import {
  type ListedFile,
  mainFile,
  SkillDescription,
  SkillName,
  type SkillText,
  skillLimits,
} from "../protocol/skills.ts";
import { spelt } from "../protocol/spelt.ts";
import { storable } from "../store/text.ts";

export type FolderFile = { path: string; content: Buffer };

/** A skill that has passed every check. SKILL.md comes first. */
export type SkillFolder = { name: string; description: string; files: FolderFile[] };

const FrontMatter = z.object(
  { name: SkillName, description: SkillDescription },
  "Write a line for name: and one for description:",
);

const invalid = (message: string): CadreError => new CadreError("invalid", message);

export const quoted = (path: string): string => `“${spelt(path.slice(0, 200).toWellFormed())}”`;

export const listed = ({ path, content }: FolderFile): ListedFile => ({
  path,
  size: content.length,
  isText: isUtf8(content) && !content.includes(0),
});

/** A path stays inside its folder, and reads as what it is. */
export function requirePlainPath(path: string): void {
  const isOdd = (part: string): boolean => /^\.{0,2}$/.test(part) || Buffer.byteLength(part) > 255;
  if (path.length > 1024 || /[\\\p{Cc}\p{Cf}\p{Cs}]/u.test(path) || path.split("/").some(isOdd))
    throw invalid(`${quoted(path)} is not a plain path inside the skill's folder, such as scripts/run.sh.`);
}

/** It takes sizes alone, so that what is too large is never unpacked. */
export function requireSoundFolder(files: { path: string; size: number }[]): void {
  if (files.length > skillLimits.files)
    throw new CadreError("too_large", `A skill can hold ${skillLimits.files} files.`);
  if (files.reduce((sum, { size }) => sum + size, 0) > skillLimits.bytes)
    throw new CadreError("too_large", `A skill can hold ${skillLimits.bytes / 2 ** 20} MiB.`);
  const paths = files.map(({ path }) => `${path.toLowerCase()}/`).sort();
  for (const { path } of files) requirePlainPath(path);
  const clash = paths.find((path, index) => paths[index + 1]?.startsWith(path));
  if (clash) throw invalid(`More than one file or folder is called ${quoted(clash.slice(0, -1))}.`);
}

function decode(content: Buffer): string {
  if (content.length > skillLimits.mainFileBytes) {
    throw new CadreError(
      "too_large",
      `${mainFile} can hold ${skillLimits.mainFileBytes / 1024} KiB. Move some of it to files beside it.`,
    );
  }
  const encoding = encodingByMark(content) ?? "utf-8";
  if (encoding === "utf-8" && (!isUtf8(content) || content.includes(0)))
    throw invalid(`${mainFile} is not UTF-8 text. Save it as UTF-8.`);
  return storable(new TextDecoder(encoding).decode(content)).replace(/\r\n?/g, "\n").trimStart();
}

export function split(text: string): { frontMatter: string; instructions: string } {
  const [head, frontMatter] = /^---[ \t]*(\n.*?)??\n---[ \t]*(?:\n|$)/s.exec(text) ?? [];
  if (!head) throw invalid(`${mainFile} must begin with its name and description, between two lines of ---.`);
  return { frontMatter: frontMatter ?? "", instructions: text.slice(head.length).trim() };
}

async function parseFrontMatter(source: string): Promise<Document> {
  if (source.length > skillLimits.frontMatterChars)
    throw new CadreError("too_large", `The front matter can hold ${skillLimits.frontMatterChars / 1024} KiB.`);
  // Text that was copied from a page has no-break spaces, which YAML takes for letters.
  const yaml = source.replaceAll("\u00a0", " ");
  // In this schema every value is text, so a skill called 404 keeps its name.
  const document = (await import("yaml")).default.parseDocument(yaml, { schema: "failsafe" });
  const [error] = document.errors;
  if (!error) return document;
  throw invalid(
    `Line ${error.linePos?.[0].line} of ${mainFile} is not valid YAML: ${error.message.split(" at line ")[0]}. A value that holds a colon needs quotes around it.`,
  );
}

/** Checks a folder's files. SKILL.md comes out as UTF-8 with its keys masked, and the others as they are. */
export async function toSkillFolder(main: Buffer, others: FolderFile[]): Promise<SkillFolder> {
  const text = maskKeys(decode(main));
  const files = [{ path: mainFile, content: Buffer.from(text) }, ...others];
  requireSoundFolder(files.map(({ path, content }) => ({ path, size: content.length })));
  const { frontMatter, instructions } = split(text);
  const document = await parseFrontMatter(frontMatter);
  const parsed = FrontMatter.safeParse({ name: document.get("name"), description: document.get("description") });
  if (!parsed.success) throw invalid(`In the front matter of ${mainFile}, ${describeIssues(parsed.error.issues)}.`);
  if (!instructions) throw invalid(`${mainFile} has no instructions after its front matter.`);
  return { name: parsed.data.name, description: storable(parsed.data.description).replace(/\s+/g, " "), files };
}

/** What was written in a form, laid over the files that the skill had. The rest of its front matter stays. */
export async function writeSkillFolder(written: Partial<SkillText>, before: FolderFile[] = []): Promise<SkillFolder> {
  const files = new Map(before.map(({ path, content }) => [path, content]));
  const earlier = split(files.get(mainFile)?.toString() ?? "---\n---");
  files.delete(mainFile);
  const document = await parseFrontMatter(earlier.frontMatter);
  for (const field of ["name", "description"] as const)
    if (written[field]) document.set(field, maskKeys(written[field]));
  for (const { path, content } of written.files ?? []) files.set(path, Buffer.from(content));
  const text = `---\n${document.toString({ lineWidth: 0, verifyAliasOrder: false })}---\n\n${written.instructions ?? earlier.instructions}\n`;
  return toSkillFolder(
    Buffer.from(storable(text)),
    [...files].map(([path, content]) => ({ path, content })),
  );
}
