import { briefName } from "../protocol/documents.ts";
import type { Project } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import { agentsFileOf } from "../workspace/agents-file.ts";
import { fromCadre } from "./passages.ts";
import { bytesPerToken } from "./sizing.ts";

/** Shares of the model's window. They do not depend on the history, so the instructions stay the same bytes. */
const share = { brief: 0.04, agentsFile: 0.06 };
const mostBytes = 32 * 1024;

/** A turn keeps the file as it first read it, though `main` moves while it works. */
const agentsFileByTurn = new WeakMap<object, string>();

/** The start of a text, cut at a line if one ends near the limit, and where to find the rest. */
export function opening(text: string, maxBytes: number, rest: string): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const head = Buffer.from(text)
    .toString("utf8", 0, maxBytes)
    .replace(/\uFFFD$/, "");
  const lineEnd = head.lastIndexOf("\n");
  return `${lineEnd > head.length / 2 ? head.slice(0, lineEnd) : head}\n[It goes on: ${rest}.]`;
}

/** What every agent on a project is told of it: the brief, and `AGENTS.md` from `main`. With no room, only where they are. */
export async function projectNotes(
  ctx: { store: Store; dataDir: string },
  turn: { project: Project },
  windowTokens: number,
): Promise<string[]> {
  const { id, brief } = turn.project;
  const agentsFile = agentsFileByTurn.get(turn) ?? (await agentsFileOf(ctx, id));
  agentsFileByTurn.set(turn, agentsFile);
  const room = (part: number): number => Math.floor(Math.min(mostBytes, windowTokens * bytesPerToken * part));
  return [
    brief.trim() && `The project's brief:\n${opening(brief.trim(), room(share.brief), `read_document ${briefName}`)}`,
    agentsFile &&
      `AGENTS.md, on how to work in this project's files. Follow it where nothing above says otherwise:\n${opening(agentsFile, room(share.agentsFile), "read_file AGENTS.md")}`,
  ].flatMap((text) => (text ? fromCadre(text) : []));
}
