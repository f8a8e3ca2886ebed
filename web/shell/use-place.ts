import { useLocation } from "wouter";
import { useConversations } from "../api/conversations.ts";
import { isNewThread, projectOfNewThread } from "../threads/place.ts";
import { type Page, pages, pagesOf } from "./pages.ts";

type Place = { path: string; page?: Page; projectKey?: string; taskKey?: string; threadId?: string };

/** The page, project, task and thread that the address points at, if any. A task counts as part of its board. */
export function usePlace(): Place {
  const [path] = useLocation();
  const [, section, key] = path.toUpperCase().split("/");
  const taskKey = section === "TASKS" ? key : undefined;
  const threadId = section === "THREADS" ? path.split("/")[2] : undefined;
  const thread = useConversations().data?.find(({ id }) => id === threadId);
  const ofThread = threadId && isNewThread(threadId) ? projectOfNewThread(threadId) : thread?.project;
  const projectKey =
    section === "PROJECTS" ? key : (taskKey?.split("-")[0] ?? (ofThread === "HQ" ? undefined : ofThread));
  const candidates = projectKey ? pagesOf(projectKey) : Object.values(pages);
  const page = taskKey
    ? candidates[0]
    : candidates.findLast(({ href }) => `${path}/`.toLowerCase().startsWith(`${href.toLowerCase()}/`));
  return { path, page, projectKey, taskKey, threadId };
}
