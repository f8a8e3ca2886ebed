import { Readable } from "node:stream";
import { fileTooLarge } from "../files/files.ts";
import { beginRequest, type Cause } from "../meter/requests.ts";
import { hasSpeechModel, transcribe } from "../models/speech.ts";
import { projectById, requireAgent } from "../org/directory.ts";
import { BridgeFailure, type InboundFile } from "../protocol/bridge.ts";
import { CadreError } from "../protocol/errors.ts";
import type { StoredFile } from "../protocol/files.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { Conversation } from "../store/generated/client.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Arrival } from "./arrival.ts";

/** `cause` is the request that was begun to pay for a transcript, which the turn then continues. */
type Fetched = { files: StoredFile[]; transcripts: string[]; problems: string[]; cause?: Cause };

const tries = 3;

const noSpeechModel =
  "Voice notes need a speech model, and none is set up. Type it instead, or have an admin add one in Settings → Models.";

async function download({ line, actor }: Arrival, file: InboundFile): Promise<StoredFile> {
  if ((file.size ?? 0) > limits.attachment.bytes) throw fileTooLarge();
  for (let tried = 1; ; tried++) {
    try {
      const content = await unlessAborted(line.bridge.download(file), line.signal);
      return await line.files.save(
        actor,
        file.name,
        Readable.from(content, { objectMode: false, signal: line.signal }),
      );
    } catch (error) {
      if (tried >= tries || !(error instanceof BridgeFailure && error.kind === "passing")) throw error;
    }
  }
}

/** A file that cannot be had costs only itself: the sender and the agent are told, and the rest goes on. */
export async function fetchFiles(arrival: Arrival, conversation: Conversation): Promise<Fetched> {
  const { line, message, actor } = arrival;
  const { store, signal } = line;
  const fetched: Fetched = { files: [], transcripts: [], problems: [] };

  async function hear(file: StoredFile, seconds: number): Promise<string> {
    fetched.cause ??= await store.write((tx) => beginRequest(tx, actor.id));
    const { id: conversationId, projectId } = conversation;
    const agentId = conversation.agentId ?? requireAgent(await projectById(store, projectId)).id;
    const scopes = { projectId, agentId, conversationId, requestId: fetched.cause.requestId };
    const audio = { path: line.files.pathOf(file.id), mediaType: file.mediaType, seconds };
    return `(Voice note) ${maskKeys(await transcribe(line.ctx, audio, { scopes, lane: "chat", signal })).trim() || "No speech was heard."}`;
  }

  const files = message.files ?? [];
  if (files.length > limits.message.attachments)
    fetched.problems.push(`Only the first ${limits.message.attachments} files were taken.`);
  for (const file of files.slice(0, limits.message.attachments)) {
    try {
      if (file.voiceSeconds === undefined) fetched.files.push(await download(arrival, file));
      else if (await hasSpeechModel(store))
        fetched.transcripts.push(await hear(await download(arrival, file), file.voiceSeconds));
      else fetched.problems.push(noSpeechModel);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof BridgeFailure || error instanceof CadreError)) throw error;
      const isPrivate = actor.role === "channel" && error instanceof CadreError && error.code !== "too_large";
      const reason = isPrivate ? "An admin can check the speech model and the budget." : error.message;
      fetched.problems.push(
        `${file.voiceSeconds === undefined ? maskKeys(file.name) : "The voice note"} is missing. ${reason}`,
      );
    }
  }
  return fetched;
}
