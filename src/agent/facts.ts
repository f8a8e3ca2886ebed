import { LRUCache } from "lru-cache";
import { currentActor } from "../access/people.ts";
import { documentNames } from "../knowledge/documents.ts";
import { orgTimeZone } from "../meter/calendar.ts";
import { headquartersKey, visibleProjects } from "../org/directory.ts";
import type { Store } from "../store/store.ts";
import type { Place, Seat } from "./tool.ts";

/** What changes too often for the instructions. It rides with a turn's first message and stays as sent. */
export type Facts = Record<string, string>;

const mostProjectsNamed = 20;
const mostDocumentsNamed = 10;
const clocks = new LRUCache<string, Intl.DateTimeFormat>({
  max: 2,
  memoMethod: (timeZone) => new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "short", timeZone }),
});

async function documentsFact(store: Store, projectId: string): Promise<Facts> {
  const names = await documentNames(store, projectId);
  const named = names.slice(0, mostDocumentsNamed).map((name) => JSON.stringify(name));
  if (names.length > named.length) named.push("and more: see read_document");
  return named.length > 0 ? { "Shared documents": named.join(", ") } : {};
}

export async function factsFor(
  store: Store,
  { seat, project, conversation, ref }: Place & { seat: Seat },
  actorId: string,
): Promise<Facts> {
  const timeZone = await orgTimeZone.get(store);
  const facts: Facts = { Now: `${clocks.memo(timeZone).format(new Date())} ${timeZone}` };
  if (conversation.kind === "thread" && conversation.app)
    facts["Asked from"] = ref?.address
      ? `${conversation.app}, where files can be given only with send_file`
      : "the web app";
  if (seat !== "ceo") return { ...facts, ...(await documentsFact(store, project.id)) };

  const actor = await currentActor(store.read, actorId);
  const projects = (await visibleProjects(store, actor)).filter(({ key }) => key !== headquartersKey);
  const named = projects.slice(-mostProjectsNamed).map(({ key, name }) => `${key} (${name})`);
  if (projects.length > named.length) named.push("and more: see read_org");
  return { ...facts, Projects: named.join(", ") || "none yet" };
}
