import { useLocation } from "wouter";
import { type Page, pages, pagesOf } from "./pages.ts";

type Place = { path: string; page?: Page; projectKey?: string; taskKey?: string };

/** The page, project and task that the address points at, if any. A task counts as part of its board. */
export function usePlace(): Place {
  const [path] = useLocation();
  const [, section, key] = path.toUpperCase().split("/");
  const taskKey = section === "TASKS" ? key : undefined;
  const projectKey = section === "PROJECTS" ? key : taskKey?.split("-")[0];
  const candidates = projectKey ? pagesOf(projectKey) : Object.values(pages);
  const page = taskKey
    ? candidates[0]
    : candidates.findLast(({ href }) => `${path}/`.toLowerCase().startsWith(`${href.toLowerCase()}/`));
  return { path, page, projectKey, taskKey };
}
