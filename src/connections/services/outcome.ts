import type { CallToolResult } from "@modelcontextprotocol/client";
import { serviceLimits } from "../../protocol/services.ts";
import { storable } from "../../store/text.ts";
import type { Mask } from "./credentials.ts";

export type ResultFile = { extension: string; bytes: Buffer };

/** What a tool gave back. */
export type Outcome = { text: string; files: ResultFile[]; failed: boolean };

export function toOutcome({ content, structuredContent, isError }: CallToolResult, mask: Mask): Outcome {
  const lines: string[] = [];
  const encoded: { data: string; mimeType?: string }[] = [];
  for (const part of content) {
    if (part.type === "text") lines.push(part.text);
    else if (part.type === "resource_link") lines.push(`${part.name}: ${part.uri}`);
    else if (part.type !== "resource") encoded.push(part);
    else if ("text" in part.resource) lines.push(`${part.resource.uri}:\n${part.resource.text}`);
    else encoded.push({ data: part.resource.blob, mimeType: part.resource.mimeType });
  }
  // Servers are told to repeat it as text, but some only sum it up there.
  const structured = structuredContent === undefined ? "" : JSON.stringify(structuredContent);
  if (structured && 2 * lines.join("").length < structured.length) lines.push(structured);
  const { filesInResult } = serviceLimits;
  if (encoded.length > filesInResult) lines.push(`[Only ${filesInResult} of its ${encoded.length} files were kept.]`);

  const files = encoded.slice(0, filesInResult).map(({ data, mimeType = "" }) => ({
    extension: /^\w+\/([a-z\d]{2,4})\b/.exec(mimeType.replace("text/plain", "text/txt"))?.[1] ?? "bin",
    bytes: Buffer.from(mask.hide(Buffer.from(data, "base64").toString("latin1")), "latin1"),
  }));
  return { text: storable(mask.hide(lines.join("\n"))), files, failed: isError === true };
}
