import { expect, onTestFinished } from "vitest";
import { Chat } from "../support/chat.ts";
import { hasDocker } from "../support/fixtures.ts";
import { GitServer } from "../support/git/server.ts";
import { callsTool, callsTools, forever, held, says } from "../support/model/replies.ts";
import { approves, finishes, historyOf, rejects, runs, setPolicy, writes } from "../support/work.ts";
import { hasChromium, sees, test } from "./fixtures.ts";

const menu = (...lines) => writes("menu.json", `{\n${lines.join(",\n")}\n}\n`);
const [rye, cake] = ['"rye": 4.5', '"cake": 3'];

test.runIf(hasChromium && hasDocker)(
  "a goal goes through a plan, a conflict, a rejection, a failing check and a crash to the remote, while the board follows",
  { timeout: 180_000 },
  async ({ hubProcess, model, page }) => {
    const server = await GitServer.start();
    onTestFinished(() => server.stop());
    const remote = server.create(
      "bakery/site",
      { "menu.json": "{\n}\n", "AGENTS.md": "Prices are in euros.\n" },
      "trunk",
    );
    const hub = await (await hubProcess("docker", server.env)).start();
    const api = await hub.ownerApi();
    await api.post("/api/providers", model.provider());
    await api.post("/api/projects", {
      name: "Bakery",
      key: "WEB",
      repository: { url: remote.url, token: server.token },
    });
    await setPolicy(api, { check: `node -e 'require("./menu.json")'` });

    const [breads, cakes] = [held(["Breads", " are in."], finishes()), held(["Cakes", " are in."], finishes())];
    const lastReview = held(["Both", " are there."], approves());
    model.script("ceo", [
      callsTool("create_task", { project: "WEB", title: "Publish the menu" }),
      says("The Captain has it."),
    ]);
    model.script("WEB-1", [
      callsTools(
        ["create_task", { title: "Breads", assignee: "engineer" }],
        ["create_task", { title: "Cakes", assignee: "designer" }],
      ),
      finishes("Planned."),
      runs("cat menu.json"),
      ({ results }) => finishes(`The menu is up: ${Object.keys(JSON.parse(results[0].replace("[Exit code 0]", "")))}.`),
    ]);
    model.script("WEB-2", [menu('"rye": 0'), breads.reply, menu(rye), finishes()]);
    model.script("review WEB-2", [rejects("Rye is not free."), approves()]);
    // Its first way of settling the conflict leaves out a comma.
    model.script("WEB-3", [
      menu(cake),
      cakes.reply,
      runs("cat menu.json"),
      menu(`${rye} ${cake}`),
      finishes(),
      menu(rye, cake),
      finishes(),
    ]);
    model.script("review WEB-3", [says(["Looking", "…"], { holdUntil: forever }), lastReview.reply]);

    await page.goto(hub.link);
    await page.goto(`${hub.url}/projects/WEB`);
    const cardIn = (column, key) =>
      page.getByRole("region", { name: column }).getByRole("article", { name: new RegExp(`^${key} `) });
    await (await Chat.open(api, "ceo")).ask("Publish our menu, breads and cakes");
    for (const key of ["WEB-1", "WEB-2", "WEB-3"]) await cardIn("Running", key).waitFor();
    await model.waitForRequests(8);
    await sees(cardIn("Running", "WEB-1"), "0/2");

    breads.release();
    await cardIn("Done", "WEB-2").waitFor();
    expect(JSON.parse(remote.read("menu.json"))).toEqual({ rye: 4.5 });
    cakes.release();
    await model.waitForRequests(18);
    await cardIn("In review", "WEB-3").waitFor();
    await hub.kill("SIGKILL");
    await hub.start();
    await model.waitForRequests(19);
    expect(JSON.parse(remote.read("menu.json"))).toEqual({ rye: 4.5 });
    lastReview.release();
    await cardIn("Done", "WEB-1").waitFor();

    expect(remote.log()).toEqual(["WEB-3: Cakes", "WEB-2: Breads", "First commit"]);
    expect(JSON.parse(remote.read("menu.json"))).toEqual({ rye: 4.5, cake: 3 });
    const designer = model.requestsOf("designer");
    expect(designer[3].results[0]).toMatch(/<<<<<<<.*\n"cake": 3\n=======\n"rye": 4.5\n>>>>>>>/);
    expect(designer[5].heard).toContain("SyntaxError");
    expect(model.requestsOf("engineer")[2].heard).toContain("Rye is not free.");
    expect((await historyOf(api, "WEB-3")).flatMap(({ check }) => check?.passed ?? [])).toEqual([false, true]);
    expect(JSON.stringify(model.requests)).not.toContain(server.token);
    const chat = await Chat.open(api, "ceo", 0);
    expect((await chat.waitFor("WEB-1 completed")).receipt.detail).toBe("The menu is up: rye,cake.");
    expect(chat.receipts()).toEqual(["Created WEB-1", "WEB-1 completed"]);
  },
);
