import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { actionsFor, awaitsVerdict, hasEnded, isHeld } from "../../src/protocol/task-moves.ts";
import { Socket } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, refuses, says } from "../support/model/replies.ts";
import {
  approves,
  blocks,
  createProject,
  fileTask,
  finishes,
  historyOf,
  rejects,
  runs,
  setPolicy,
  writes,
} from "../support/work.ts";

// Every model call waits until the test answers it, so that people and agents act in any order that the seed picks.

const handles = ["captain", "engineer", "designer", "qa"];
const seeds = Array.from({ length: Number(process.env.SEEDS ?? 4) }, (_, index) => index + 1);

function anyReply({ tools, messages, heard, results }, pick) {
  if (tools.includes("review_task"))
    return pick([approves(), approves(), approves(), approves(), rejects("No."), says("Hm."), blocks("Unsure.")]);
  if (!tools.includes("finish_task")) return says(pick(["Fine.", "Ask @qa."]));
  const key = /WEB-\d+/.exec(messages[0].text)[0];
  const write = writes(pick(["shared", "shared", key, key, "bad"]), pick(["1\n", "2\n", "3\n"]));
  // Mostly it takes the step that gets work merged, or the order of events would never reach a merge.
  const sensible = results.length > 0 ? finishes() : heard.includes("failed") ? runs("rm -f bad") : write;
  return pick([
    ...[sensible, sensible, sensible, sensible, sensible, write, finishes()],
    callsTool("create_task", { title: "Part", assignee: pick(handles) }),
    callsTool("update_task", { key, assignee: pick(handles) }),
    pick([
      blocks("Stuck."),
      says("Hm."),
      refuses(401, "No"),
      callsTool("ask_user", { questions: [{ text: "Which?" }] }),
    ]),
  ]);
}

function helpfulReply({ tools, messages, results }) {
  if (tools.includes("review_task")) return approves();
  if (!tools.includes("finish_task")) return says("Fine.");
  const key = /WEB-\d+/.exec(messages[0].text)[0];
  return results[0]?.includes("tidied")
    ? finishes()
    : callsTool("run_command", { command: `rm -f bad shared; echo 0 > ${key}; echo tidied` });
}

/** Anything that a person could try, allowed or not. */
async function meddle(api, pick) {
  const tasks = (await api.get("/api/tasks")).items;
  const [task, other] = [pick([...tasks, ...tasks.filter(awaitsVerdict)]), pick(tasks)];
  const at = `/api/tasks/${task.key}`;
  const verdict = pick(["approve", "approve", "request_changes"]);
  const review = ["POST", `${at}/review`, { verdict, comment: "So.", commit: task.submitted ?? "" }];
  const action = ["POST", `${at}/${pick(actionsFor(task)) ?? "cancel"}`];
  const { status, text } = await api.call(
    ...pick([
      action,
      isHeld(task) ? ["POST", `${at}/resume`] : action,
      ...Array(awaitsVerdict(task) ? 8 : 1).fill(review),
      ["PATCH", at, { assignee: pick(handles) }],
      ["POST", `${at}/comments`, { text: pick(["More.", `@${pick(handles)} look`]) }],
      ["PATCH", at, pick([{ assignee: pick(handles) }, { addDependencies: [other.key] }, { status: other.status }])],
      [
        "POST",
        `/api/conversations/${task.runId}/${pick(["messages", "messages", "stop"])}`,
        { text: "Hello", delivery: pick(["steer", "queue", "interrupt"]) },
      ],
      [
        "POST",
        "/api/projects/WEB/tasks",
        { title: "More", ...pick([{}, { parent: task.key }, { dependsOn: [task.key] }]) },
      ],
    ]),
  );
  expect(status, text).toBeLessThan(500);
}

/** What is wrong with the rows as one commit left them. */
function faultsIn(db) {
  return db.$queryRaw`
    SELECT t."key" || ' is at work with no turn' AS fault FROM "Task" t
      LEFT JOIN "Conversation" c ON c."id" = CASE WHEN t."stage" IS NULL THEN t."workId" ELSE t."reviewId" END
      WHERE (t."status" = 'running' AND t."stage" IS NULL OR t."status" = 'review' AND t."stage" = 'agent_review') AND c."turnId" IS NULL
    UNION ALL SELECT t."key" || ' waits for no subtask' FROM "Task" t WHERE t."status" = 'running' AND t."stage" = 'subtasks'
      AND NOT EXISTS (SELECT 1 FROM "Task" s WHERE s."parentId" = t."id" AND s."status" NOT IN ('done', 'cancelled'))
    UNION ALL SELECT t."key" || ' is held with no reason' FROM "Task" t WHERE t."status" IN ('blocked', 'paused') AND t."note" IS NULL`;
}

/** Events come in the order of their commits, so no overlap is too short to be seen. */
async function expectOneAuthorAtATime({ store }, turnEvents) {
  const authors = await store.read.run.findMany({ where: { conversation: { role: null } }, include: { task: true } });
  const atWork = new Map();
  for (const { conversationId, turnId, status } of turnEvents) {
    const key = authors.find((run) => run.conversationId === conversationId)?.task.key;
    if (key && status === "running") {
      expect(atWork.get(key) ?? turnId, `the only turn at work on ${key}`).toBe(turnId);
      atWork.set(key, turnId);
    } else if (atWork.get(key) === turnId) atWork.delete(key);
  }
}

async function expectMainReviewed({ api, store }, dataDir, review) {
  const { id } = await store.read.project.findUniqueOrThrow({ where: { key: "WEB" } });
  const repository = join(dataDir, "repositories", `${id}.git`);
  const git = (...args) => execFileSync("git", ["-C", repository, ...args], { encoding: "utf8" });
  expect(git("log", "--format=%s", "main", "--", "bad"), "commits that fail the check").toBe("");
  const merges = [...git("log", "--format=%B", "main").matchAll(/^(WEB-\d+): (?!Revert).*?^Checkpoint: (\w+)$/gms)];
  expect(merges.length, "merges that the seed reached").toBeGreaterThan(0);
  for (const [, key, checkpoint] of merges) {
    const history = (await historyOf(api, key)).filter(({ commit }) => commit === checkpoint);
    const handedIn = history.findLast(({ status }) => status === "review");
    const approvers = history.filter(({ verdict }) => verdict === "approve").map(({ author }) => author);
    expect(
      approvers.filter(({ handle }) => handle !== handedIn.author.handle),
      `who approved ${key}`,
    ).not.toEqual([]);
    // A person stands in for the agent only to overrule it, or when every agent has had a hand in the work.
    if (
      !approvers.some(({ kind }) => kind === "agent") &&
      !history.some(({ verdict }) => verdict === "request_changes")
    ) {
      const task = await api.get(`/api/tasks/${key}`);
      const authors = new Set(task.runs.filter(({ role }) => role === "work").map(({ agent }) => agent));
      expect(authors.size, `authors of ${key}, which no agent reviewed`).toBe(handles.length);
    }
    if (review === "both") expect(approvers.map(({ kind }) => kind)).toContain("person");
  }
  expect(new Set(merges.map(([, , checkpoint]) => checkpoint)).size).toBe(merges.length);
}

test.for(seeds)(
  "no order of events leaves a task stuck, run twice at once, or merged without its review (seed %i)",
  { timeout: 120_000 },
  async (seed, { launch, model, dataDir }) => {
    const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 5000 });
    const pick = (choices) => choices[numbers.pop() % choices.length];
    const review = seed % 2 ? "agent" : "both";
    const waiting = [];
    const faults = new Set();
    const looks = [];
    const turnEvents = [];
    let hub;
    async function start() {
      waiting.length = 0;
      hub = await launch();
      const { store } = hub;
      store.subscribe((event) => event.type === "turn.changed" && turnEvents.push(event));
      store.subscribe(() =>
        looks.push(faultsIn(store.read).then((rows) => rows.map(({ fault }) => faults.add(fault)))),
      );
    }
    model.reviews = model.otherwise = (request) => new Promise((answer) => waiting.push({ request, answer }));

    await start();
    await createProject(hub.api, "WEB", "software");
    await setPolicy(hub.api, { review, check: "test ! -f bad" });
    for (const assignee of handles.slice(0, 3)) await fileTask(hub.api, "Job", { assignee });
    for (let step = 1; step <= 120; step++) {
      if (step % 50 === 0) await start();
      else if (waiting.length > 0 && pick([true, true, true, false])) {
        const [{ request, answer }] = waiting.splice(pick([...waiting.keys()]), 1);
        answer(anyReply(request, pick));
      } else await meddle(hub.api, pick);
      // Mostly the hub gets as far as it can before the next event, and sometimes it does not.
      if (pick([true, true, false])) await untilAtRest(hub, waiting);
    }

    await expectOneAuthorAtATime(hub, turnEvents);

    // From here everyone helps, and the person does only what the board asks of them.
    model.reviews = model.otherwise = helpfulReply;
    for (const { request, answer } of waiting.splice(0)) answer(helpfulReply(request));
    const socket = new Socket(hub.api);
    await socket.sendFrame({ type: "ping" });
    await socket.until(async () => {
      const open = (await hub.api.get("/api/tasks")).items.filter((task) => !hasEnded(task));
      for (const task of open) {
        const at = `/api/tasks/${task.key}`;
        if (awaitsVerdict(task))
          await hub.api.call("POST", `${at}/review`, { verdict: "approve", commit: task.submitted });
        else if (isHeld(task) || task.status === "backlog")
          await hub.api.call("POST", `${at}/${isHeld(task) ? "resume" : "start"}`);
      }
      return open.length === 0 || faults.size > 0;
    }, 90_000);
    socket.ws.terminate();

    await Promise.all(looks);
    expect([...faults]).toEqual([]);
    await expectOneAuthorAtATime(hub, turnEvents);
    await expectMainReviewed(hub, dataDir, review);
  },
);

/** Until no task waits for the hub, and there are as many calls to answer as turns. */
async function untilAtRest({ store }, waiting) {
  const waitsForHub = [
    {
      status: { in: ["running", "review"] },
      stage: { in: ["checking", "merging"] },
      runs: { none: { conversation: { role: null, turnId: { not: null } } } },
    },
    { status: "todo", waitsFor: { every: { prerequisite: { status: "done" } } } },
  ];
  for (;;) {
    await sleep(2);
    const open = waiting.filter(({ request }) => !request.isAbandoned());
    waiting.splice(0, waiting.length, ...open);
    const turns = await store.read.turn.count({ where: { status: "running" } });
    if (turns <= open.length && (await store.read.task.count({ where: { OR: waitsForHub } })) === 0) return;
  }
}
