import { expect } from "vitest";
import { fileTask, finishes, readFile, taskReaches, writes } from "../support/work.ts";
import { after, importProject, test } from "./fixtures.ts";

test("work starts from the remote's latest commit and is pushed to its default branch", async ({
  hub,
  server,
  site,
}) => {
  await importProject(hub.api, { url: site.url, token: server.token });
  site.commit({ "news.txt": "Later\n" }, "Add news");
  hub.model.script("captain", [
    after(async () => expect(await readFile(hub.api, "news.txt")).toBe("Later\n"), writes("index.html", "Home")),
    finishes(),
  ]);
  await fileTask(hub.api);
  const task = await taskReaches(hub.api, "WEB-1", "done", "blocked");

  expect(task).toMatchObject({ status: "done", commit: site.tip() });
  expect(site.log()).toEqual(["WEB-1: Build the home page", "Add news", "First commit"]);
  expect(site.branches()).toEqual(["trunk"]);
  expect(await readFile(hub.api, "index.html")).toBe("Home");
});
