import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Reply } from "./replies.ts";
import { need, type Wire } from "./wire.ts";

/** A string is the text alone, with no length reported. Google never reports one. */
export type Transcript =
  string | ({ text?: string; seconds?: number; breaks?: "by-reset" } & Pick<Reply, "refusal" | "holdUntil">);

export type TranscriptionRequest = { model: string; mediaType: string; audio: Buffer };

type Script = {
  key: string | null;
  transcripts: Transcript[];
  recordings: TranscriptionRequest[];
  rejections: string[];
};

const openAiFormats = ["flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "oga", "ogg", "wav", "webm"];
const googleFormats = ["wav", "mp3", "mpeg", "aiff", "aac", "ogg", "opus", "flac", "m4a", "mp4", "webm"];

const endpoints = {
  "/v1/audio/transcriptions": {
    maxBytes: 26_214_400,
    async parse(body: Buffer, type: string): Promise<TranscriptionRequest> {
      need(type.startsWith("multipart/form-data"), "Could not parse multipart form.");
      const form = await new Response(body, { headers: { "content-type": type } }).formData();
      const [model, file] = [form.get("model"), form.get("file")];
      need(model && typeof model === "string", "You must provide a model parameter.");
      need(file instanceof Blob && file.size > 0, "The audio file could not be decoded.");
      need(
        openAiFormats.includes(file.name.split(".").at(-1)),
        `Invalid file format. Supported formats: ${openAiFormats}`,
      );
      need(
        !/transcribe/.test(model) || form.get("response_format") !== "verbose_json",
        `response_format 'verbose_json' is not compatible with model '${model}'.`,
      );
      return { model, mediaType: file.type, audio: Buffer.from(await file.arrayBuffer()) };
    },
    answer: ({ text, seconds }) => ({ text, usage: seconds === undefined ? undefined : { type: "duration", seconds } }),
  },
  "/v1beta/interactions": {
    maxBytes: 20_000_000,
    async parse(body: Buffer, type: string): Promise<TranscriptionRequest> {
      need(type.startsWith("application/json"), "Invalid JSON payload received.");
      const { model, input } = JSON.parse(String(body));
      need(model, "The model is not specified.");
      need(input?.length === 1 && input[0].type === "audio" && input[0].data, "The input must be one audio part.");
      const { mime_type: mediaType, data } = input[0];
      need(
        googleFormats.some((format) => mediaType === `audio/${format}`),
        `Unsupported MIME type: ${mediaType}`,
      );
      return { model, mediaType, audio: Buffer.from(data, "base64") };
    },
    answer: ({ text }) => ({
      status: "completed",
      steps: [{ type: "model_output", content: [{ type: "text", text }] }],
    }),
  },
};

export const isTranscription = (path: string) => path in endpoints;

/** OpenAI's and Google's transcription routes. They check the request's form and size, but do not decode the audio. */
export async function serveTranscription(
  script: Script,
  wire: Wire,
  incoming: IncomingMessage,
  response: ServerResponse,
) {
  const { headers, method, url } = incoming;
  const endpoint = endpoints[url];
  const body = await buffer(incoming);
  const json = (status, answer, more = {}) =>
    response.writeHead(status, { "content-type": "application/json", ...more }).end(JSON.stringify(answer));

  if (script.key !== null && wire.keyOf(headers) !== script.key) {
    const refusal = wire.badKey(wire.keyOf(headers));
    return json(refusal.status, refusal.body);
  }
  try {
    need(method === "POST", "Only POST is allowed.");
    need(body.length <= endpoint.maxBytes, `Maximum content size limit (${endpoint.maxBytes}) exceeded.`);
    script.recordings.push(await endpoint.parse(body, headers["content-type"] ?? ""));
    const next = script.transcripts.shift();
    need(next !== undefined, "No transcript is scripted.");
    const { refusal, holdUntil, breaks, ...transcript } = typeof next === "string" ? { text: next } : next;
    await holdUntil;
    if (breaks) return response.destroy();
    if (refusal)
      return json(refusal.status, refusal.body ?? wire.error(refusal.status, refusal.message), refusal.headers);
    json(200, endpoint.answer(transcript));
  } catch (error) {
    script.rejections.push(error.message);
    json(400, wire.error(400, error.message));
  }
}
