// Addresses of conversations in the web app, which loads this too, so it imports nothing.

/** A thread or a subagent has a page. Any other conversation opens in the dock, a run's over its task. */
export function pathTo(
  { id, choice }: { id: string; choice?: unknown },
  { seq, taskKey }: { seq?: number; taskKey?: string } = {},
): string {
  if (choice) return `/threads/${id}${seq ? `?at=${seq}` : ""}`;
  return `${taskKey ? `/tasks/${taskKey}` : "/"}?chat=${id}${seq ? `&at=${seq}` : ""}`;
}

/** These only show something, so a model's words may link to them. */
export const isPathToChat = (path: string): boolean =>
  /^\/(threads\/[\w-]+(\?at=\d+)?|(tasks\/[\w-]+)?\?chat=[\w-]+(&at=\d+)?)$/.test(path);
