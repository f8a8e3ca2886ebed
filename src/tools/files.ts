import { z } from "zod";
import { defineTool, everySeat } from "../agent/tool.ts";
import { isAttachmentPath } from "../chat/attachments.ts";
import { CadreError } from "../protocol/errors.ts";
import { findKeys, hiddenKey, maskKeys } from "../protocol/keys.ts";
import { actingModes } from "../protocol/modes.ts";
import { ProjectKey } from "../protocol/org.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { readAttached } from "./attachments.ts";
import { footerBytes, pageOf } from "./paging.ts";
import { withCheckpoint } from "./saving.ts";
import { filesFor } from "./scope.ts";
import { isSkillPath, readSkillPath } from "./skill-files.ts";

const Path = z.string().min(1);

export const readFileTool = defineTool({
  name: "read_file",
  description: "Read a text file of the project, or any attachment. A long one comes in parts: go on with fromLine.",
  input: z.object({ path: Path, fromLine: z.number().int().min(1).optional(), project: ProjectKey.optional() }),
  seats: everySeat,
  effect: "reads",
  activity: "Reading a file",
  describe: ({ path }) => ({ label: `Reading ${isAttachmentPath(path) ? path.split("/").at(-1) : path}` }),
  async run(ctx, { path, fromLine = 1, project }) {
    if (isSkillPath(path)) return readSkillPath(ctx, path, fromLine);
    if (isAttachmentPath(path)) return readAttached(ctx, path, fromLine);
    const bytes = await (await filesFor(ctx, project)).readFile(path);
    if (bytes.subarray(0, 8000).includes(0))
      throw new CadreError(
        "invalid",
        `${path} (${bytes.length} bytes) is binary or UTF-16, not UTF-8 text. Use a command on it.`,
      );
    const text = new TextDecoder().decode(bytes);
    // Any other key lies within one line, and is masked with the result. This kind could straddle two pages.
    const lines = (text.includes("PRIVATE KEY") ? maskKeys(text) : text).split(/(?<=\n)/);
    return pageOf(lines, fromLine, ctx.resultBytes, lines.length);
  },
});

export const searchFilesTool = defineTool({
  name: "search_files",
  description:
    "Find lines that match a regular expression, in files that match glob. Without a pattern, list the files.",
  input: z.object({
    pattern: z.string().max(2000).optional(),
    glob: z.string().max(500).optional(),
    project: ProjectKey.optional(),
  }),
  seats: everySeat,
  effect: "reads",
  activity: "Searching the files",
  describe: ({ pattern }) => ({ label: pattern ? `Searching for ${pattern}` : "Listing the files" }),
  async run(ctx, { pattern, glob, project }) {
    const { lines, cut } = await (await filesFor(ctx, project)).search({
      pattern,
      glob,
      maxBytes: ctx.resultBytes - footerBytes,
    });
    return cut
      ? `${lines}\n[There is more. Narrow the pattern or the glob.]`
      : lines || (pattern ? "No line matches." : "No files.");
  },
});

export const writeFileTool = defineTool({
  name: "write_file",
  description: "Create a file or replace all of it. Folders are made as needed.",
  input: z.object({ path: Path, content: z.string() }),
  seats: ["run", "delegate"],
  modes: actingModes,
  effect: "acts",
  activity: "Writing a file",
  describe: ({ path }) => ({ label: `Writing ${path}` }),
  propose: ({ path }) => ({
    kind: "files",
    sentence: `Write ${path}, replacing whatever it holds`,
    action: "Write the file",
  }),
  async run(ctx, { path, content }) {
    const checkout = await filesFor(ctx);
    await refuseMask(checkout, path, content);
    await checkout.writeFile(path, content);
    return withCheckpoint(ctx, checkout, { text: `Wrote ${path} (${Buffer.byteLength(content)} bytes).` });
  },
});

export const editFileTool = defineTool({
  name: "edit_file",
  description: "Replace old with new in a file. old must occur exactly once.",
  input: z.object({ path: Path, old: z.string().min(1), new: z.string() }),
  seats: ["run", "delegate"],
  modes: actingModes,
  effect: "acts",
  activity: "Editing a file",
  describe: ({ path }) => ({ label: `Editing ${path}` }),
  propose: ({ path }) => ({ kind: "files", sentence: `Edit ${path}`, action: "Make the edit" }),
  async run(ctx, input) {
    const checkout = await filesFor(ctx);
    await refuseMask(checkout, input.path, input.old + input.new);
    await checkout.writeFile(input.path, replaceOnce(await checkout.readFile(input.path), input));
    return withCheckpoint(ctx, checkout, { text: `Edited ${input.path}.` });
  },
});

/** An agent reads a file with its keys masked, and by writing that back would destroy them. */
async function refuseMask(checkout: Checkout, path: string, text: string): Promise<void> {
  if (!text.includes(hiddenKey)) return;
  const before = await checkout.readFile(path).then(String, () => "");
  if (findKeys(before).length === 0) return;
  throw new CadreError(
    "invalid",
    `${hiddenKey} is only how a key in ${path} is shown to you. Use edit_file on the text around it, and leave the key out.`,
  );
}

/** Works on bytes, so that the rest of the file stays exactly as it was, whatever its encoding. */
function replaceOnce(file: Buffer, edit: { path: string; old: string; new: string }): Buffer {
  // Models write \n even for a file whose lines end in \r\n.
  const toWindows = (text: string): string => text.replace(/\r?\n/g, "\r\n");
  const isWindows = file.includes("\r\n") && file.includes(toWindows(edit.old));
  const old = Buffer.from(isWindows ? toWindows(edit.old) : edit.old);
  const at = file.indexOf(old);
  if (at < 0) throw new CadreError("invalid", `That text is not in ${edit.path}. Read the file and copy it exactly.`);
  if (file.includes(old, at + 1))
    throw new CadreError("invalid", `That text is in ${edit.path} more than once. Include more of what surrounds it.`);
  return Buffer.concat([
    file.subarray(0, at),
    Buffer.from(isWindows ? toWindows(edit.new) : edit.new),
    file.subarray(at + old.length),
  ]);
}
