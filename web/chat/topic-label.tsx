import { CornerDownRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Topic } from "../../src/protocol/chat.ts";

function hrefOf({ project, task, file }: Topic): string {
  if (task) return `/tasks/${task}`;
  if (!file) return `/projects/${project}`;
  const folders = file.split("/");
  return `/projects/${project}/files?${new URLSearchParams({ file: folders.pop() ?? "", folder: folders.join("/") })}`;
}

export function TopicLabel({ topic }: { topic: Topic }): ReactNode {
  const name = topic.task ? `${topic.task} ${topic.title}` : topic.title;
  return (
    <p className="flex max-w-full min-w-0 items-center gap-1 text-xs text-muted">
      <CornerDownRight size={12} className="shrink-0" />
      <span className="shrink-0">Asking about</span>{" "}
      <Link href={hrefOf(topic)} title={name} className="truncate font-medium text-ink hover:underline">
        {name}
      </Link>
    </p>
  );
}
