import { threadFileLimits } from "../../src/protocol/thread-file-limits.ts";
import { fetchOk } from "../api/client.ts";
import type { Picked } from "../composer/staged-files.ts";
import { fileSize } from "../ui/format.ts";

const most = threadFileLimits.upload;

function whyNot(picked: Picked[]): string | undefined {
  if (picked.length === 0) return "The folder holds no files.";
  if (picked.length > most.files) return `One upload can hold ${most.files} files. Zip the folder.`;
  const large = picked.find(({ file }) => file.size > most.fileBytes);
  if (large) return `${large.name} is ${fileSize(large.file.size)}, and the limit is ${most.fileBytes / 2 ** 20} MB.`;
  const total = picked.reduce((sum, { file }) => sum + file.size, 0);
  return total > most.bytes
    ? `That is ${fileSize(total)}, and one upload can hold ${most.bytes / 2 ** 20} MB.`
    : undefined;
}

/** What is past a limit is refused here, before a byte of it is sent. */
export async function uploadTo(threadId: string, folder: string, picked: Picked[]): Promise<{ paths: string[] }> {
  const refusal = whyNot(picked);
  if (refusal) throw new Error(`Nothing was uploaded. ${refusal}`);
  const body = new FormData();
  for (const { name, file } of picked) body.append("file", file, name);
  const url = `/api/conversations/${threadId}/files?${new URLSearchParams({ folder })}`;
  return (await fetchOk(url, { method: "POST", body })).json();
}
