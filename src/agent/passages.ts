import type { LanguageModelV3Message, LanguageModelV3ToolResultPart } from "@ai-sdk/provider";
import { describeFiredStep } from "../automations/wording.ts";
import { keysNote } from "../chat/keys.ts";
import { describeOpenFile, describeReferences } from "../chat/references.ts";
import { describeTopic } from "../chat/topics.ts";
import { lineOf, speakerOf } from "../knowledge/transcript.ts";
import type { Attachment } from "../protocol/files.ts";
import type { DelegateEvent } from "../protocol/threads.ts";
import { outcomeOf, resultsByCall } from "../protocol/tool-results.ts";
import { clip } from "../store/text.ts";
import type { Facts } from "./facts.ts";
import { isIncoming, type Logged } from "./history.ts";
import { type Call, callsOf, type Step } from "./step.ts";

/** The units in which history is kept or left out. A step's calls and results are one, so they never part. */
export type Passage = { seq: number; images?: Attachment[]; unseenImages?: number } & (
  | { kind: "heard"; text: string; entry: Logged }
  | { kind: "step"; step: Step; results: Map<string, Logged> }
);

/** The agent whose prompt it is. With `wordsOnly` it has no tools, and is not shown the calls that it once made. */
export type Reader = { handle: string; inRoom: boolean; inRun: boolean; seesImages: boolean; wordsOnly?: boolean };

export const interruptedResult =
  "Interrupted before it finished. It was not run again, and its changes to files were not kept. Anything outside Cadre may or may not have been done.";

/** The rest is a `read_task` away. */
const mostReceiptBytes = 2000;

/** Only Cadre writes these tags: in anyone else's words they are defused. */
const defuse = (text: string): string => text.replace(/<(?=\s*(?:\/\s*)?(cadre|outside)\b)/gi, "‹");
const fromOutside = (text: string): string => `<outside>\n${defuse(text)}\n</outside>`;
export const fromCadre = (text: string): string => `<cadre>${defuse(text)}</cadre>`;
export const factsText = (facts: Facts): string =>
  fromCadre(
    Object.entries(facts)
      .map(([name, value]) => `${name}: ${value}`)
      .join("\n"),
  );

const describeFile = ({ name, mediaType, size, path }: Attachment): string =>
  `${JSON.stringify(name)} (${mediaType}, ${size} bytes) at ${path}`;

function reportText({ text, delegate }: Logged): string {
  const { id, title, event, hasChanges } = delegate as DelegateEvent;
  const changes = hasChanges ? " It changed files, which apply_subagent merges into yours." : "";
  return `${fromCadre(`${JSON.stringify(title)} (${id}) has ended: ${event}.${changes} Its report, which is not the person's word:`)}\n${defuse(text)}`;
}

function messageText(entry: Logged, { inRoom }: Reader): string {
  const { text, author, status, attachments, keys, context, about, todos } = entry;
  if (entry.delegate) return reportText(entry);
  return [
    context && `${fromCadre("Said in the channel before this, and not to you:")}\n${defuse(context)}`,
    entry.fired && fromCadre(describeFiredStep(entry.fired)),
    (inRoom || author.kind !== "person") &&
      !entry.fired &&
      fromCadre(`From ${speakerOf(author)}${status && status !== "complete" ? ", cut off" : ""}:`),
    about && fromCadre(`Written while looking at ${describeTopic(about)}:`),
    entry.openFile && fromCadre(describeOpenFile(entry.openFile)),
    defuse(text),
    entry.outside && `${fromCadre(`From ${entry.outside.source}:`)}\n${fromOutside(entry.outside.text)}`,
    entry.references && fromCadre(describeReferences(entry.references)),
    attachments &&
      fromCadre(`Attached, to open with read_file or use in a command:\n${attachments.map(describeFile).join("\n")}`),
    keys && fromCadre(keysNote(keys)),
    todos && fromCadre("The plan's steps are now your to-do list. Keep it current with update_todos."),
  ]
    .filter(Boolean)
    .join("\n");
}

/** What the agent hears of an entry that is not its own, if anything. */
function heardText(entry: Logged, reader: Reader, isOthersTurn: boolean): string | undefined {
  const { type, text, receipt, notice, card } = entry;
  if (type === "message") return messageText(entry, reader);
  if (entry.skill) return fromCadre(`The skill #${entry.skill.name}, which you are to follow:\n${entry.skill.text}`);
  if (receipt?.kind === "created") {
    // The agent that filed a task has the tool's result already.
    return receipt.filedBy === reader.handle ? undefined : fromCadre(`${text}: ${JSON.stringify(receipt.title)}`);
  }
  if (receipt)
    return fromCadre(`${text}. Its agent reports: ${JSON.stringify(clip(receipt.detail ?? "", mostReceiptBytes))}`);
  const line = card && isOthersTurn ? lineOf(entry) : undefined;
  if (line) return `${fromCadre("On a teammate's card:")}\n${defuse(line)}`;
  // What prods one agent to go on is not for the others.
  return notice?.level === "info" && !(isOthersTurn && notice.code === "continue") ? fromCadre(text) : undefined;
}

const imagesOf = (entry?: Logged): Attachment[] =>
  (entry?.frames ?? entry?.attachments ?? []).filter(({ mediaType }) => mediaType.startsWith("image/"));

function wordsIn({ seq, step, plan, text }: Logged): Step | undefined {
  if (plan) return { origin: "", seen: seq, parts: [{ type: "text", text }] };
  return step && { origin: "", seen: step.seen, parts: step.parts.filter(({ type }) => type === "text") };
}

/** The log in the order in which the model met it. Of another agent's turn, only the words are heard. */
export function toPassages(history: Logged[], reader: Reader): Passage[] {
  const results = resultsByCall(history);
  const passages: Passage[] = [];
  const othersTurns = new Set<string | undefined>();
  let unfinished: Logged | undefined;

  for (const entry of history) {
    const { seq, status, author, turnId } = entry;
    const step = reader.wordsOnly ? wordsIn(entry) : entry.step;
    const isOthers = reader.inRoom && Boolean(step || status) && author.handle !== reader.handle;
    if (isOthers) othersTurns.add(turnId);
    if (step && !isOthers) {
      // A reply that was cut off and then tried again is replaced by the new one.
      unfinished = undefined;
      const at = passages.findLastIndex((passage) => passage.kind === "step" || passage.seq <= step.seen) + 1;
      const images = callsOf(step).flatMap(({ id }) => imagesOf(results.get(id)));
      passages.splice(at, 0, { seq, kind: "step", step, results, images });
    } else if (status && !isOthers) {
      // A file that it sent or a plan that it showed is no reply: it has that call.
      if (!entry.attachments && !entry.plan) unfinished = entry;
    } else {
      const text = heardText(entry, reader, othersTurns.has(turnId));
      if (text === undefined) continue;
      if (unfinished && entry.type === "message") {
        const parts = [{ type: "text" as const, text: `${unfinished.text}\n[cut off here]` }];
        passages.push({
          seq: unfinished.seq,
          kind: "step",
          step: { origin: "", seen: unfinished.seq, parts },
          results,
        });
        unfinished = undefined;
      }
      passages.push({
        seq,
        kind: "heard",
        text,
        entry,
        images: isIncoming(entry) ? imagesOf(entry) : undefined,
      });
    }
  }
  return passages;
}

export type StepStyle = {
  /** Reasoning and signatures are sent only for steps from this origin. */
  origin: string | null;
  idOf(call: Call): string;
  /** Set when the step must shrink to fit: the most that each text in it may take. */
  textBytes?: number;
};

/** A step as an assistant message, followed by exactly one result for each of its calls. */
export function stepMessages(step: Step, results: Map<string, Logged>, style: StepStyle): LanguageModelV3Message[] {
  const { textBytes } = style;
  const own = step.origin === style.origin && textBytes === undefined;
  const fit = (text: string): string => (textBytes === undefined ? text : clip(text, textBytes));
  const ids = new Map(callsOf(step).map((call) => [call, style.idOf(call)]));

  const kept = step.parts.filter(
    (part) => part.type === "call" || (part.type === "reasoning" ? own : part.text.trim()),
  );
  const content = kept.slice(0, kept.findLastIndex(({ type }) => type !== "reasoning") + 1).map((part) => {
    const providerOptions = own ? part.metadata : undefined;
    if (part.type !== "call") return { type: part.type, text: fit(part.text), providerOptions };
    const input = Object.fromEntries(
      Object.entries(part.input ?? {}).map(([name, value]) => [name, typeof value === "string" ? fit(value) : value]),
    );
    return {
      type: "tool-call" as const,
      toolCallId: ids.get(part) ?? part.id,
      toolName: portableName(part),
      input,
      providerOptions,
    };
  });
  const answers = [...ids].map(([call, toolCallId]): LanguageModelV3ToolResultPart => {
    const result = results.get(call.id);
    const succeeded = outcomeOf(result) === "ok";
    const text = fit(result ? result.text || "(nothing)" : interruptedResult);
    const value = result?.tool?.phase === "result" && result.tool.isOutside ? fromOutside(text) : defuse(text);
    return {
      type: "tool-result",
      toolCallId,
      toolName: portableName(call),
      output: { type: succeeded ? "text" : "error-text", value },
    };
  });

  if (content.length === 0) return [];
  return answers.length === 0
    ? [{ role: "assistant", content }]
    : [
        { role: "assistant", content },
        { role: "tool", content: answers },
      ];
}

/** A model may invent a name that its provider then refuses to see in the history. */
const portableName = ({ name }: Call): string => (/^[A-Za-z_][\w-]{0,63}$/.test(name) ? name : "unknown_tool");
