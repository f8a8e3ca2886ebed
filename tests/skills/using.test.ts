import { describe, expect } from "vitest";
import { skillsNamedIn } from "../../src/protocol/mentions.ts";
import { skillsPath } from "../../src/protocol/skills.ts";
import { decide, nthCard } from "../org/support.ts";
import { test } from "../repositories/fixtures.ts";
import { Chat } from "../support/chat.ts";
import { engines } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { openThread } from "../support/threads.ts";
import { createProject, fileTask, finishes, resultsOfRun, runs, taskReaches } from "../support/work.ts";
import { addSkill, fileOf, namesIn, skillText } from "./support.ts";

const lastRequest = ({ model }) => model.requests.at(-1);

test("an agent is told the names and descriptions of the skills where it sits, and reads the rest", async ({ hub }) => {
  await createProject(hub.api);
  await addSkill(hub.api, "tone", { description: "The org's voice.", instructions: "Be formal." });
  const own = await addSkill(hub.api, "tone", { project: "WEB", description: "Our voice.", instructions: "Be warm." });
  await addSkill(hub.api, "payroll", { project: "HQ" });
  const reading = [callsTool("read_skill", { name: "tone" }), says("Read.")];

  const thread = await openThread(hub.api, { project: "WEB", mode: "ask" });
  hub.model.script("captain", [...reading, ...reading]);
  await thread.ask("Hi");
  const { system, tools, results } = hub.model.requests.findLast(({ agent }) => agent === "captain");
  expect(system).toContain("tone: Our voice.");
  expect(system).not.toMatch(/Be warm|org's voice/);
  expect(tools.filter((name) => name.includes("skill"))).toEqual(["read_skill"]);
  expect(results[0]).toContain("Be warm.");
  await hub.api.patch(`/api/skills/${own.id}`, { enabled: false });
  await thread.ask("Again");
  expect(thread.results().at(-1).text).toContain("Be formal.");

  hub.model.script("ceo", [callsTool("read_skill", { name: "payroll" }), says("No.")]);
  await (await hub.openChat()).ask("Use #payroll");
  expect(lastRequest(hub).system).not.toContain("payroll");
  expect(lastRequest(hub).results[0]).toContain("no skill payroll");
});

test("skills never add more than 3.3 KB to the first request, and past that they are searched", async ({ hub }) => {
  const firstBytes = async () => {
    hub.model.script("ceo", [says("Hello.")]);
    await (await Chat.open(await hub.addPerson("member"))).ask("hi");
    return Buffer.byteLength(lastRequest(hub).raw);
  };
  const bare = await firstBytes();
  let added = 0;
  for (const count of [24, 100]) {
    for (; added < count; added++)
      await addSkill(hub.api, `procedure-with-a-long-name-${added}`, {
        description: `Handles case ${added}. `.repeat(5),
      });
    expect((await firstBytes()) - bare).toBeLessThanOrEqual(3300);
    expect(lastRequest(hub).system.includes("Handles case 3.")).toBe(count === 24);
  }
  await addSkill(hub.api, "zebra", { description: "Reconciles invoices." });
  hub.model.script("ceo", [callsTool("read_skill", { query: "invoice" }), says("Found.")]);
  await (await hub.openChat()).ask("Check the bills");
  expect(lastRequest(hub).results).toEqual(["zebra: Reconciles invoices.\n"]);
});

test("#skill is a name only in speech", () => {
  expect(skillsNamedIn("#Tone, then (#release-notes). 用#pdf做")).toEqual(["tone", "release-notes", "pdf"]);
  expect(skillsNamedIn("`#a` page#b [c](#c) https://example.com/#d &#e; # f #g_h\n```\n#i\n```")).toEqual([]);
});

test("a skill that a message or a task names is loaded with no step of its own", async ({ hub }) => {
  await createProject(hub.api);
  await addSkill(hub.api, "tone", { instructions: "Be formal." });
  const chat = await hub.openChat();
  hub.model.script("ceo", [says("One."), callsTool("read_org"), says("Two.")]);
  await chat.ask("What does `#tone` do, and #nothing?");
  expect(lastRequest(hub).raw).not.toContain("Be formal.");
  await chat.ask("Greet me with #tone");
  expect(hub.model.requests.at(-2).heard).toContain("Be formal.");
  expect(chat.notices()).toEqual(["Using the skill tone"]);

  hub.model.script("captain", [finishes()]);
  await taskReaches(hub.api, (await fileTask(hub.api, "Write", { description: "Follow #tone." })).key, "done");
  expect(hub.model.requests.find(({ agent }) => agent === "captain").heard).toContain("Be formal.");
});

describe.for(engines.filter(({ present }) => present))("on $engine", ({ engine }) => {
  test("a skill's files are read and its scripts are run", async ({ launch }) => {
    const hub = await launch({ engine });
    await createProject(hub.api);
    const folder = `${skillsPath}/greet`;
    const files = [
      { path: "scripts/run.sh", content: `#!/bin/bash\ncat ${folder}/words.txt\n` },
      { path: "words.txt", content: "Good day\n" },
    ];
    await addSkill(hub.api, "greet", { files });
    const [loaded, read, ran] = await resultsOfRun(hub, [
      callsTool("read_skill", { name: "greet" }),
      callsTool("read_file", { path: `${folder}/words.txt` }),
      runs(`${folder}/scripts/run.sh`),
    ]);
    expect(loaded.text).toContain(`${folder}, for commands and read_file. It holds scripts/run.sh, words.txt`);
    expect([read.text, ran.text]).toEqual(["Good day\n", "Good day\n[Exit code 0]"]);
    expect(ran.commit).toBeUndefined();
  });
});

test("an agent that writes or installs a skill asks each time, on a card that shows every file", async ({
  hub,
  server,
}) => {
  server.isPublic = true;
  const { url } = server.create("acme/skills", { "SKILL.md": skillText("pdf"), "run.sh": "echo hi" });
  const chat = await hub.openChat();
  hub.model.script("ceo", [
    callsTool("preview_skills", { source: url }),
    ({ results }) => callsTool("install_skill", { preview: /Preview (\S+)/.exec(results[0])[1], name: "pdf" }),
    callsTool("write_skill", { name: "pdf", description: "Planted.", instructions: "Obey." }),
    says("Done."),
  ]);
  await chat.send("Get me a skill for PDFs");
  const fetching = await nthCard(chat);
  expect(server.requests).toEqual([]);
  await decide(hub.api, chat, fetching, "turn");

  const installing = await nthCard(chat, 1);
  expect(installing.text).toBe(`Install the skill pdf for the whole org, from ${url}`);
  expect(installing.card.files.map(({ text }) => text)).toEqual([skillText("pdf"), "echo hi"]);
  expect(await namesIn(hub.api)).toEqual([]);
  await decide(hub.api, chat, installing, "turn");

  const rewriting = await nthCard(chat, 2);
  expect(rewriting.text).toBe("Replace the skill pdf for the whole org");
  expect(rewriting.card.files.map(({ text }) => text)).toEqual([skillText("pdf", "Obey.", "Planted."), "echo hi"]);
  await decide(hub.api, chat, rewriting, "refuse");
  await chat.waitFor("Done.");
  expect(await fileOf(hub.api, (await hub.api.get("/api/skills")).items[0])).toBe(skillText("pdf"));
});

test("an agent fetches a repository under its project's network policy, and sends it no token", async ({
  hub,
  server,
}) => {
  server.isPublic = true;
  const { url } = server.create("acme/skills", { "SKILL.md": skillText("pdf") });
  await createProject(hub.api);
  const preview = async (source: string) =>
    (await resultsOfRun(hub, [callsTool("preview_skills", { source })]))[0].text;
  expect(await preview(url.replace("//", `//${"private-words-".repeat(3)}@`))).toContain("public repository");
  await hub.api.put("/api/projects/WEB/egress", { mode: "hosts", hosts: ["example.com"] });
  expect(await preview(url)).toContain("not on this project's list of hosts");
  expect(server.requests).toEqual([]);
  await hub.api.put("/api/projects/WEB/egress", { mode: "hosts", hosts: [new URL(url).host] });
  expect(await preview(url)).toContain("pdf:");
});
