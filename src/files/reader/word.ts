import type { Reading } from "../reading.ts";
import { type OfficePackage, partOf } from "./office-package.ts";
import type { TextOutput } from "./text-output.ts";
import { Unreadable } from "./unreadable.ts";
import { WordMarkdown } from "./word-markdown.ts";
import { Numbering } from "./word-numbering.ts";

/** The body as Markdown with tracked changes accepted, then its notes, comments, page headers and footers. */
export async function readWord(office: OfficePackage, main: string, output: TextOutput): Promise<Reading> {
  const relations = await office.relationsOf(main);
  const markdown = new WordMarkdown(
    await office.elements(partOf(relations, "styles"), "style"),
    new Numbering(await office.elements(partOf(relations, "numbering"), "abstractNum", "num")),
  );
  let [separator, hasText] = ["", false];
  function write(block: string): void {
    if (!block) return;
    hasText ||= /\S/.test(block.replaceAll("[picture]", ""));
    output.write(`${separator}${block}\n`);
    separator = "\n";
  }

  markdown.relations = relations;
  await office.visit(main, ["p", "tbl"], (block) => write(markdown.blocks(block)));
  const { hasPictures } = markdown;

  for (const kind of ["footnote", "endnote", "comment"]) {
    const part = partOf(relations, `${kind}s`);
    if (!part) continue;
    markdown.relations = await office.relationsOf(part);
    await office.visit(part, [kind], (note) => {
      const label = markdown.noteLabels.get(`${kind} ${note.attributes.id}`);
      const author = kind === "comment" ? `Comment by ${note.attributes.author ?? "someone"}: ` : "";
      if (label) write(`${label}: ${author}${markdown.blocks(note)}`);
    });
  }

  // Each section repeats them.
  const margins = new Set<string>();
  for (const { type, target } of relations.filter(({ type }) => type === "header" || type === "footer")) {
    markdown.relations = await office.relationsOf(target);
    const [margin] = await office.elements(target, "hdr", "ftr");
    const text = margin ? markdown.blocks(margin) : "";
    if (/\p{L}/u.test(text.replaceAll("[picture]", ""))) margins.add(`[Page ${type}] ${text}`);
  }
  for (const margin of margins) write(margin);

  if (hasText) return output.end(hasPictures && "Its pictures and charts are not shown.");
  throw new Unreadable(
    hasPictures
      ? "it holds only pictures and no text. Attach the pictures as images."
      : "it holds no text. Check the file and attach it again.",
  );
}
