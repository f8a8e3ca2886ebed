import { useSyncExternalStore } from "react";
import { useSearchParams } from "wouter";
import type { About, Topic } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import type { Task } from "../../src/protocol/tasks.ts";
import type { TreeItem } from "../../src/protocol/workspace.ts";
import { queryClient, useProjects } from "../api/queries.ts";
import { usePlace } from "../shell/use-place.ts";
import { createSignal } from "../ui/signal.ts";
import type { Shown } from "./conversation-context.ts";

/** What the person has picked to ask about. It outranks the page, for one message. */
export const pickedTopic = createSignal<Topic | null>(null);

/** The page's topic, as a key, once the person has taken it off the composer. */
const dropped = createSignal("");

export const toAbout = ({ project, task, file }: Topic): About => (task ? { task } : { project, file });

const keyOf = (topic: Topic): string => JSON.stringify(toAbout(topic));

export function pickTopic(topic: Topic): void {
  pickedTopic.set(topic);
  dropped.set("");
}

const watchQueries = (listener: () => void): (() => void) => queryClient.getQueryCache().subscribe(listener);

/** What the page has fetched for itself. Nothing is fetched for this. */
function useFetched<T>(path: string): T | undefined {
  return useSyncExternalStore(watchQueries, () => queryClient.getQueryData<T>([path]));
}

function usePageTopic(): Topic | undefined {
  const { page, projectKey, taskKey } = usePlace();
  const [params] = useSearchParams();
  const project = useProjects().data?.find(({ key }) => key === projectKey);
  const task = useFetched<Task>(`/tasks/${taskKey}`);
  const tree = useFetched<List<TreeItem>>(
    `/projects/${projectKey}/tree?${new URLSearchParams({ path: params.get("folder") ?? "" })}`,
  );
  if (!project) return undefined;
  if (task) return { project: project.key, task: task.key, title: task.title };
  const file = page?.name === "Files" ? fileOnShow(tree?.items ?? [], params.get("file"))?.path : undefined;
  return { project: project.key, file, title: file ?? project.name };
}

/** The one that the address names, and otherwise the one that the Files page opens by itself. */
export function fileOnShow(items: TreeItem[], named: string | null): TreeItem | undefined {
  const files = items.filter(({ kind }) => kind !== "folder");
  if (named) return files.find(({ name }) => name === named);
  return files.find(({ name }) => /^(readme|index)\./i.test(name)) ?? files[0];
}

/** A shared conversation is told only of its own project. An agent need not be told which project it is on. */
export function suits(topic: Topic, { kind, project }: Shown): boolean {
  if (kind === "run") return false;
  return topic.project === project ? Boolean(topic.task ?? topic.file) : kind === "stream" || kind === "app";
}

/** What the next message in this conversation will be about, and the way to make it about nothing. */
export function useTopic(conversation: Shown): [Topic | undefined, drop: () => void] {
  const [picked, onPage, droppedKey] = [pickedTopic.use(), usePageTopic(), dropped.use()];
  const topic = [picked, onPage].find((one) => one && suits(one, conversation) && keyOf(one) !== droppedKey);
  function drop(): void {
    pickedTopic.set(null);
    dropped.set(onPage ? keyOf(onPage) : "");
  }
  return [topic ?? undefined, drop];
}
