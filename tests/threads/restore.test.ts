import fc from "fast-check";
import { describe, expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, says } from "../support/model/replies.ts";
import { upload } from "../support/sample-files.ts";
import { filesOf, logOf, openThread, saidIn } from "../support/threads.ts";
import { createProject, finishes, runs, writes } from "../support/work.ts";

const act = (api, { id }, action, body?) => api.post(`/api/conversations/${id}/${action}`, body);
const heard = (model) => JSON.stringify(model.requestsOf("captain").at(-1).messages);

/** Two exchanges, each of which writes a file. `cut` keeps the first. */
async function twoTurns(hub) {
  await createProject(hub.api);
  const thread = await openThread(hub.api);
  hub.model.script("captain", [
    writes("a.txt", "first"),
    says("One."),
    writes("a.txt", "second"),
    writes("b.txt", "B"),
    says("Two."),
  ]);
  await thread.ask("Apples");
  const cut = { entryId: thread.entries.at(-1).id };
  await thread.ask("Bananas");
  return { thread, cut };
}

describe("Restore", () => {
  test("takes back the talk and the files, for the agent too, and Undo brings both back", async ({ hub, model }) => {
    const { api } = hub;
    const { thread, cut } = await twoTurns(hub);
    expect(await act(api, thread, "restore", cut)).toMatchObject({ setAside: { preview: "Bananas", lasting: [] } });
    await thread.until(() => thread.of("reset")[0]);
    expect([await saidIn(api, thread.id), await filesOf(api, thread.id)]).toEqual([
      ["Apples", "One."],
      { "a.txt": "first" },
    ]);
    expect((await api.get("/api/search?q=bananas")).items).toEqual([]);
    expect((await api.get(`/api/conversations/${thread.id}`)).preview.text).toBe("One.");

    model.script("captain", [runs("cat *.txt; echo C > c.txt"), says("Three.")]);
    await thread.ask("Cherries");
    expect(thread.results().at(-1).text).toMatch(/^first\n/);
    expect(heard(model)).not.toMatch(/Bananas|left out/);

    const { setAside } = await act(api, thread, "undo-restore");
    expect([await saidIn(api, thread.id), await filesOf(api, thread.id)]).toEqual([
      ["Apples", "One.", "Bananas", "Two."],
      { "a.txt": "second", "b.txt": "B" },
    ]);
    expect((await api.get(`/api/conversations/${thread.id}/restores`)).items).toEqual([setAside]);
    await act(api, thread, "undo-restore", { restoreId: setAside.id });
    expect(await filesOf(api, thread.id)).toEqual({ "a.txt": "first", "c.txt": "C\n" });
  });

  test("says what it could not take back", async ({ hub, model }) => {
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    model.script("WEB-1", [finishes()]);
    const filing = (input) => callsTool("create_task", input);
    model.script("captain", [
      filing({ title: "Bake" }),
      filing({ title: "No", assignee: "nobody" }),
      writes("a.txt", "A"),
      says("Filed."),
    ]);
    await thread.ask("File it");
    expect((await act(hub.api, thread, "restore", { entryId: null })).setAside.lasting).toEqual(["Filing “Bake”"]);
    expect([await saidIn(hub.api, thread.id), await filesOf(hub.api, thread.id)]).toEqual([[], {}]);
  });

  test("during a reply stops it, keeps its words in the future, and leaves held messages held", async ({
    hub,
    model,
  }) => {
    const { thread, cut } = await twoTurns(hub);
    model.script("captain", [says(["Half a", " thought"], { holdUntil: forever })]);
    await thread.send("Cherries");
    await thread.until(() => thread.streamed().includes("Half a"));
    await thread.send("Dates");
    await act(hub.api, thread, "restore", cut);
    expect(await saidIn(hub.api, thread.id)).toEqual(["Apples", "One."]);
    expect((await hub.api.get(`/api/conversations/${thread.id}/queue`)).items).toMatchObject([{ text: "Dates" }]);
    await act(hub.api, thread, "undo-restore");
    expect((await saidIn(hub.api, thread.id)).slice(-2)).toEqual(["Cherries", "Half a"]);
  });

  test("drops a summary of what it sets aside, and one that was being written", async ({ hub, model }) => {
    const { thread, cut } = await twoTurns(hub);
    model.otherwise = says("Yes.");
    await thread.ask("Cherries");
    model.script("scribe", [says("They spoke of Bananas.")]);
    await act(hub.api, thread, "compact");
    await thread.ask("Dates");
    model.script("scribe", [() => act(hub.api, thread, "restore", cut).then(() => says("More Bananas."))]);
    await act(hub.api, thread, "compact").catch(() => {});
    await thread.ask("Elder");
    expect(heard(model)).toMatch(/Apples/);
    expect(heard(model)).not.toMatch(/Bananas/);
  });

  test("is refused for an entry that is not there, with nothing to undo, and outside threads", async ({ hub }) => {
    const { thread } = await twoTurns(hub);
    await expect(act(hub.api, thread, "restore", { entryId: "nothing" })).rejects.toThrow("not in this thread");
    await expect(act(hub.api, thread, "undo-restore")).rejects.toThrow("no such restore");
    await expect(act(hub.api, { id: "ceo" }, "restore", { entryId: null })).rejects.toThrow("Only a thread");
    expect(await saidIn(hub.api, thread.id)).toHaveLength(4);
  });
});

describe("Fork", () => {
  test("is a thread of its own, which outlives the first with its attachments", async ({ hub, model }) => {
    const { api } = hub;
    const { thread } = await twoTurns(hub);
    const file = await upload(api, "notes.txt", "Use rye.");
    model.script("captain", [says("Noted."), writes("a.txt", "third"), says("Three.")]);
    await thread.ask("Read", { attachments: [file.id] });
    const entryId = thread.entries.at(-1).id;
    await thread.ask("Cherries");
    const fork = await hub.openChat((await act(api, thread, "fork", { entryId })).id);
    const { path } = fork.entries.find(({ attachments }) => attachments).attachments[0];

    model.script("captain", [writes("f.txt", "F"), says("Forked."), callsTool("read_file", { path }), says("Read.")]);
    await fork.ask("Figs");
    expect(heard(model)).not.toContain("Cherries");
    expect(await filesOf(api, thread.id)).toEqual({ "a.txt": "third", "b.txt": "B" });
    await api.delete(`/api/conversations/${thread.id}`);
    await fork.ask("The notes?");
    expect(fork.results().at(-1).text).toContain("Use rye.");
    expect(await filesOf(api, fork.id)).toEqual({ "a.txt": "second", "b.txt": "B", "f.txt": "F" });
  });

  test("of a compacted thread has the summary if it comes after it, and the words themselves if not", async ({
    hub,
    model,
  }) => {
    const { thread, cut } = await twoTurns(hub);
    model.script("scribe", [says("They spoke of fruit.")]);
    await act(hub.api, thread, "compact");
    model.otherwise = says("Yes.");
    const told = [];
    for (const at of [cut, { entryId: (await logOf(hub.api, thread.id)).at(-1).id }]) {
      await (await hub.openChat((await act(hub.api, thread, "fork", at)).id)).ask("Go on");
      told.push([/Apples/, /spoke of fruit/].map((words) => words.test(heard(model))));
    }
    expect(told).toEqual([
      [true, false],
      [false, true],
    ]);
  });

  test("at an open question leaves it open only where it was asked", async ({ hub, model }) => {
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    model.script("captain", [callsTool("ask_user", { questions: [{ text: "Which?" }] }), says("Fine.")]);
    expect(await thread.ask("Choose")).toBe("waiting");
    const fork = await hub.openChat((await act(hub.api, thread, "fork", { entryId: thread.entries.at(-1).id })).id);
    expect(fork.entries.at(-1).card).toMatchObject({ kind: "settled", outcome: "stopped" });
    expect(await fork.ask("Either")).toBe("done");
    expect((await hub.api.get(`/api/conversations/${thread.id}`)).needsYou).toBe(true);
  });
});

test("after any sends, restores, undos and forks, the files match the head of the conversation", async ({
  hub,
  model,
}) => {
  const { api } = hub;
  await createProject(api);
  const step = fc.record({
    kind: fc.constantFrom("send", "send", "send", "talk", "restore", "restore", "undo", "fork"),
    thread: fc.nat(),
    at: fc.nat(),
  });
  let sends = 0;

  for (const steps of fc.sample(fc.array(step, { minLength: 18, maxLength: 18 }), { seed: 7, numRuns: 3 })) {
    const threads = [await openThread(api)];
    const everSaid = new Map();
    for (const { kind, thread: which, at } of steps) {
      const thread = threads[which % threads.length];
      const log = await logOf(api, thread.id);
      const entryId = log[(at % (log.length + 1)) - 1]?.id ?? null;
      if (kind === "restore") await act(api, thread, "restore", { entryId });
      else if (kind === "fork") threads.push(await hub.openChat((await act(api, thread, "fork", { entryId })).id));
      else if (kind === "undo") {
        const { items } = await api.get(`/api/conversations/${thread.id}/restores`);
        if (items.length > 0) await act(api, thread, "undo-restore", { restoreId: items[at % items.length].id });
      } else {
        // Each command adds its number to what the sandbox really holds.
        const number = ++sends;
        model.script("captain", [...(kind === "send" ? [runs(`echo ${number} | tee -a log.txt`)] : []), says("Ok.")]);
        await thread.ask(`Message ${number}`);
        everSaid.set(thread.id, (everSaid.get(thread.id) ?? 0) + 1);
        const asked = (await saidIn(api, thread.id)).filter((text) => text.startsWith("Message"));
        expect(heard(model).match(/Message \d+/g)).toEqual(asked);
      }
      for (const { id } of threads) {
        const added = (await logOf(api, id)).filter(({ commit }) => commit).map(({ text }) => text.match(/^\d+\n/)[0]);
        expect(await filesOf(api, id)).toEqual(added.length > 0 ? { "log.txt": added.join("") } : {});
      }
    }
    const where = { conversationId: threads[0].id, text: { startsWith: "Message" } };
    expect(await hub.store.read.entry.count({ where })).toBe(everSaid.get(threads[0].id) ?? 0);
  }
}, 120_000);
