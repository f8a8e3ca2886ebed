import { forever, says } from "../support/model/replies.ts";
import { fileTask } from "../support/work.ts";
import { signIn } from "./fixtures.ts";

export const column = (page, name) => page.getByRole("region", { name, exact: true });
export const card = (within, key) => within.getByRole("article", { name: new RegExp(`^${key} `) });

export async function openAt(page, hub, path: string) {
  await signIn(page, hub);
  await page.goto(hub.url + path);
}

/** Files a task in WEB that does not start. */
export const shelve = (hub, title: string, more = {}) => fileTask(hub.api, title, { status: "backlog", ...more });

/** Once their scripts are spent, agents stay at work until they are stopped. */
export function workForever(model) {
  model.otherwise = () => says(["Working", "."], { holdUntil: forever });
}

/** Gives the signed-in owner a lesser role. They stay a member of the projects that they made. */
export const demote = (hub, role: string) =>
  hub.store.write(({ db }) => db.person.updateMany({ where: { role: "owner" }, data: { role } }));

export const stripOf = (page) => page.getByRole("region", { name: "Where it stands" });
export const historyOf = (page) => page.getByRole("list", { name: "History" });
export const tab = (page, name) => page.getByRole("navigation", { name: "Task" }).getByRole("link", { name });
