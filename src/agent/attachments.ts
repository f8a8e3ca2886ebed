import type { LanguageModelV3FilePart, LanguageModelV3TextPart } from "@ai-sdk/provider";
import { notice } from "../chat/entries.ts";
import type { Reading } from "../files/files.ts";
import { connectModel } from "../models/active-model.ts";
import type { Prompt } from "../models/call-model.ts";
import { hasSpeechModel, transcribe } from "../models/speech.ts";
import type { Attachment } from "../protocol/files.ts";
import { takesImages } from "../protocol/provider-choices.ts";
import { chooserOf } from "./chosen-model.ts";
import { type History, isIncoming, type Logged } from "./history.ts";
import { fromCadre } from "./passages.ts";
import { record } from "./record.ts";
import type { Turn } from "./turn.ts";

const unreadableCode = "unreadable";

/** What a file is to this turn's model, which may lack the eyes or the ears for it. */
async function readingFor(turn: Turn, file: Attachment): Promise<Reading> {
  const { ctx, controls } = turn;
  const reading = await ctx.files.read(file, controls.signal);
  const model = await connectModel(ctx, await chooserOf(ctx.store, turn));
  if (reading.kind === "image" && !takesImages(model.endpoint.kind, model)) {
    return {
      kind: "unreadable",
      reason: turn.choice
        ? `${model.id} takes no images. Pick a model that does, and ask again: the image is kept.`
        : "this model is not set to take images. Change that, or pick another, in Settings → Models.",
    };
  }
  if (reading.kind === "audio" && !(await hasSpeechModel(ctx.store))) {
    return { kind: "unreadable", reason: "no speech model is set up. Add one in Settings → Models." };
  }
  return reading;
}

export const unreadableText = ({ name }: Attachment, reason: string): string => `${name} could not be read: ${reason}`;

/** A recording is transcribed when an agent first reads it, and is text from then on. */
export async function readAttachment(turn: Turn, file: Attachment): Promise<Exclude<Reading, { kind: "audio" }>> {
  const { ctx, scopes, lane, controls } = turn;
  const reading = await readingFor(turn, file);
  if (reading.kind !== "audio") return reading;
  const audio = { path: ctx.files.pathOf(file.id), mediaType: file.mediaType, seconds: reading.seconds };
  return ctx.files.keepTranscript(file.id, await transcribe(ctx, audio, { scopes, lane, signal: controls.signal }));
}

/** Tells the person and the agent of each newly sent file that cannot be read, and says whether there was any. */
export async function reportUnreadable(turn: Turn, entries: Logged[]): Promise<boolean> {
  const lookedAt = entries.findLastIndex((entry) => entry.step || entry.notice?.code === unreadableCode);
  const files = entries.slice(lookedAt + 1).flatMap((entry) => (isIncoming(entry) && entry.attachments) || []);
  if (files.length === 0) return false;

  turn.doing(files.length === 1 ? `Opening ${files[0]?.name}` : "Opening the attachments");
  const notices = await Promise.all(
    files.map(async (file) => {
      const reading = await readingFor(turn, file);
      return reading.kind === "unreadable"
        ? [notice("info", unreadableCode, unreadableText(file, reading.reason))]
        : [];
    }),
  );
  turn.doing("");
  if (notices.flat().length === 0) return false;
  await record(turn, notices.flat());
  return true;
}

const frame: Attachment = { id: "frame", name: "frame", mediaType: "image/jpeg", size: 0, path: "" };

/** A round of Focus is shown its frame. No other prompt is, since the log does not have it. */
export function withFrame({ ctx, ref }: Turn, history: History): History {
  if (!ctx.focus.frameOf(ref)) return history;
  const entries = history.entries.map((entry) =>
    entry.round && entry.turnId === ref.id ? { ...entry, frames: [frame] } : entry,
  );
  return { ...history, entries };
}

type UserPart = LanguageModelV3TextPart | LanguageModelV3FilePart;

/** The pure builder names each image by its file's id. This puts the bytes in. */
export async function withImages(
  { ctx, ref, controls }: Turn,
  prompt: Prompt & { images: Attachment[] },
): Promise<Prompt> {
  async function load(part: UserPart): Promise<UserPart> {
    const file = part.type === "file" && prompt.images.find(({ id }) => id === part.data);
    if (!file) return part;
    if (file.id === frame.id) {
      const data = ctx.focus.frameOf(ref);
      return data
        ? { type: "file", mediaType: frame.mediaType, data }
        : { type: "text", text: fromCadre("The picture is gone.") };
    }
    if ((await ctx.files.read(file, controls.signal)).kind === "image")
      return { type: "file", ...(await ctx.files.image(file.id)) };
    return { type: "text", text: fromCadre(`${JSON.stringify(file.name)} cannot be shown as an image.`) };
  }
  const messages = prompt.messages.map(async (message) =>
    message.role === "user" ? { ...message, content: await Promise.all(message.content.map(load)) } : message,
  );
  return { ...prompt, messages: await Promise.all(messages) };
}
