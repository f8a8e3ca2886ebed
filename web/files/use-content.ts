import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { threadFileLimits } from "../../src/protocol/thread-file-limits.ts";
import { ApiError, fetchOk } from "../api/client.ts";

/** `version` is null when there is no such file. `exact` is its text, if that would be saved as the same bytes. */
export type Content = { version: string | null; size: number; text?: string; exact?: string };

const markedEncodings: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };

function decodeExactly(bytes: ArrayBuffer): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

async function fetchContent(url: string): Promise<Content> {
  const response = await fetchOk(url).catch((error) => {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  });
  if (!response) return { version: null, size: 0 };
  const { headers } = response;
  const content = { version: headers.get("cadre-version"), size: Number(headers.get("cadre-size")) };
  if (content.size > threadFileLimits.previewBytes) {
    await response.body?.cancel();
    return content;
  }
  const bytes = await response.arrayBuffer();
  const exact = decodeExactly(bytes);
  const text = exact ?? new TextDecoder(markedEncodings[String(new Uint8Array(bytes.slice(0, 2)))]).decode(bytes);
  return text.includes("\0") ? content : { ...content, text, exact };
}

export const useContent = (url: string): UseQueryResult<Content> =>
  useQuery({ queryKey: [url], meta: { resources: ["files"] }, queryFn: () => fetchContent(url) });
