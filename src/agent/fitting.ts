import { limits } from "../protocol/limits.ts";
import { clip } from "../store/text.ts";
import type { Logged } from "./history.ts";
import { factsText, type Passage, type Reader, stepMessages } from "./passages.ts";
import { callsOf } from "./step.ts";

// Which passages a prompt has room for, and how large each may be.

export type FitRules = {
  reader: Reader;
  /** Messages that are never left out: what this turn answers, and a run's brief. */
  isPinned(entry: Logged): boolean;
  origin: string | null;
  /** A tighter bound on the part that can be left out. */
  historyBytes?: number;
};

export type Measured = Passage & { bytes: number; textBytes?: number; wasClipped?: boolean };

const messageOverhead = 48;
/** Room for the notes that a prompt adds. */
export const noteBytes = 250;
/** What an image is counted as, being some 1,600 tokens. */
const imageBytes = 5000;

export const sizeOf = (passages: Measured[]): number => passages.reduce((sum, { bytes }) => sum + bytes, 0);
export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Providers limit images by count and size. An older one can be opened again with `read_file`. */
export function keepNewestImages(passages: Passage[], room: number): void {
  let left = Math.max(0, Math.min(limits.message.attachments, Math.floor(room / imageBytes)));
  for (const passage of passages.toReversed()) {
    if (!passage.images?.length) continue;
    passage.unseenImages = Math.max(0, passage.images.length - left);
    passage.images = passage.images.slice(0, left);
    left -= passage.images.length;
  }
}

/** Each step measures the whole history again, and only its end is new. `as` is all else that the size depends on. */
const sizes = new WeakMap<object, { as: string; bytes: number }>();

function sizeOnce(of: object, as: string, work: () => number): number {
  const known = sizes.get(of);
  if (known?.as === as) return known.bytes;
  const bytes = work();
  sizes.set(of, { as, bytes });
  return bytes;
}

function measure(passage: Passage, origin: string | null, textBytes?: number): Measured {
  const forImages = (passage.images?.length ?? 0) * imageBytes + (passage.unseenImages ? noteBytes : 0);
  if (passage.kind === "heard") {
    const text = textBytes === undefined ? passage.text : clip(passage.text, textBytes);
    const bytes = sizeOnce(passage.entry, text, () => jsonBytes(text)) + messageOverhead + forImages;
    return { ...passage, text, wasClipped: text !== passage.text, bytes };
  }
  const { step, results } = passage;
  const answered = callsOf(step).map(({ id }) => results.get(id)?.seq);
  const bytes = sizeOnce(step, `${step.origin === origin} ${textBytes} ${answered}`, () => {
    const messages = stepMessages(step, results, { origin, idOf: ({ id }) => `call_${id}`, textBytes });
    return jsonBytes(messages) + (step.facts ? jsonBytes(factsText(step.facts)) + messageOverhead : 0);
  });
  return { ...passage, textBytes, bytes: bytes + forImages };
}

/** A message that is too long can be sent again in fewer words. A run's brief cannot, so it is clipped instead. */
export function pinnedOf(
  passages: Passage[],
  { isPinned, origin, reader }: FitRules,
  room: number,
): Map<Passage, Measured> {
  const pinned = passages.filter((passage) => passage.kind === "heard" && isPinned(passage.entry));
  return new Map(
    pinned.map((passage) => [
      passage,
      measure(passage, origin, reader.inRun && passage.seq === 1 ? room * 0.6 : undefined),
    ]),
  );
}

/** What the model cannot do without: the pinned messages, and its last step, which it would otherwise only repeat. */
function essentials(
  passages: Passage[],
  pinned: Map<Passage, Measured>,
  { origin }: FitRules,
  room: number,
): Map<Passage, Measured> {
  const kept = new Map(pinned);
  const left = room - sizeOf([...kept.values()]);
  const lastStep = passages.findLast(({ kind }) => kind === "step");
  if (!lastStep) return kept;
  let measured = measure(lastStep, origin);
  for (let textBytes = left / 2; measured.bytes > left && textBytes >= 32; textBytes /= 2)
    measured = measure(lastStep, origin, textBytes);
  return measured.bytes > left ? kept : kept.set(lastStep, measured);
}

/** The essentials, and as many of the newest other passages as there is room for. */
export function fit(passages: Passage[], pinned: Map<Passage, Measured>, input: FitRules, room: number): Measured[] {
  const musts = essentials(passages, pinned, input, room);
  const extras = new Map<Passage, Measured>();
  let left = Math.min(room - sizeOf([...musts.values()]), input.historyBytes ?? room);
  for (const passage of passages.toReversed()) {
    if (musts.has(passage)) continue;
    // One huge paste from an earlier turn should not push out everything before it.
    const measured = measure(passage, input.origin, passage.kind === "heard" ? room / 2 : undefined);
    left -= measured.bytes;
    if (left < 0) break;
    extras.set(passage, measured);
  }
  const from = left < 0 ? roundSeqAmong([...extras.keys()]) : 0;
  return passages.flatMap((passage) => musts.get(passage) ?? ((passage.seq >= from && extras.get(passage)) || []));
}

/** Cutting at a round number holds the prompt's start still for many steps, which keeps it cached. */
function roundSeqAmong(newestFirst: Passage[]): number {
  const [newest = 0, oldest = 0] = [newestFirst[0]?.seq, newestFirst.at(-1)?.seq];
  const stride = 2 ** Math.floor(Math.log2(Math.max(1, (newest - oldest) / 3)));
  return Math.ceil(oldest / stride) * stride;
}
