import { constants, existsSync, type ReadStream } from "node:fs";
import { cp, mkdir, open, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Store } from "../store/store.ts";
import { requireConversation } from "./conversations.ts";

// Command output too long for a model is kept for people, in a file beside the database.

export const outputsOf = (dataDir: string, conversationId: string): string => join(dataDir, "outputs", conversationId);

export const outputFile = (dataDir: string, conversationId: string, callId: string): string =>
  join(outputsOf(dataDir, conversationId), `${callId}.log`);

export async function copyOutputs(dataDir: string, from: string, to: string): Promise<void> {
  const source = outputsOf(dataDir, from);
  if (existsSync(source))
    await cp(source, outputsOf(dataDir, to), { recursive: true, mode: constants.COPYFILE_FICLONE });
}

export async function keepOutput(
  dataDir: string,
  conversationId: string,
  callId: string,
  output: string,
): Promise<void> {
  const file = outputFile(dataDir, conversationId, callId);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(file, output, { flush: true });
}

export async function openOutput(
  ctx: { store: Store; dataDir: string },
  actor: Actor,
  id: string,
  callId: string,
): Promise<ReadStream> {
  const conversation = await requireConversation(ctx.store, actor, id);
  const file = /^[\w-]+$/.test(callId)
    ? await open(outputFile(ctx.dataDir, conversation.id, callId)).catch(() => null)
    : null;
  if (!file) throw new CadreError("not_found", "No output was kept for that call.");
  return file.createReadStream();
}
