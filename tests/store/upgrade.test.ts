import { cpSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { shipped } from "../../src/paths.ts";
import { migrate } from "../../src/store/migrate.ts";
import { test } from "../support/fixtures.ts";
import { says } from "../support/model/replies.ts";
import { comment, finishes, taskReaches } from "../support/work.ts";

const [at, owner] = ["'2027-01-01T00:00:00.000+00:00'", '{"kind":"person","name":"Owner"}'];

function storeUnderFirstMigration(dataDir: string, rows: string) {
  const [file, first] = [join(dataDir, "cadre.db"), join(dataDir, "first")];
  cpSync(join(shipped.migrations, "0001_init"), join(first, "0001_init"), { recursive: true });
  migrate(file, first);
  new Database(file)
    .exec(`
      INSERT INTO Person (id, name, role, createdAt) VALUES ('me', 'Owner', 'owner', ${at});
      INSERT INTO Request (id, actorId, createdAt) VALUES ('request', 'me', ${at});
      ${rows}`)
    .close();
}

test("a blocked task stored under the first migration goes on in its run, and is reviewed", async ({
  dataDir,
  launch,
  model,
}) => {
  storeUnderFirstMigration(
    dataDir,
    `
      INSERT INTO Project VALUES ('web', 'WEB', 'Website', 'software', ${at});
      INSERT INTO Agent VALUES ('lead', 'web', 'captain', 'Captain', 'Leads', 'You lead.', 0), ('judge', 'web', 'qa', 'QA', 'Checks', 'You check.', 1);
      INSERT INTO Task (id, key, projectId, number, title, description, status, assigneeId, author, actorId, requestId, hop, note, updatedAt)
        VALUES ('task', 'WEB-1', 'web', 1, 'Paint', 'All of it.', 'blocked', 'lead', '${owner}', 'me', 'request', 0, 'Which colour?', ${at});
      INSERT INTO Conversation (id, kind, title, projectId, agentId, audience, branch, lastSeq, createdAt)
        VALUES ('log', 'run', 'WEB-1: Paint', 'web', 'lead', 'project:web', 'task/WEB-1', 1, ${at});
      INSERT INTO Charge VALUES ('paid', 900, 1, 'old:7b', 'tokens', '{}', 10, 0, 0, 20, 'web', 'lead', 'request', 'log', ${at});
      INSERT INTO Run VALUES ('0', 'task', 'log');
      INSERT INTO Entry (conversationId, seq, id, type, text, fields, createdAt)
        VALUES ('log', 1, 'one', 'message', 'WEB-1: Paint', '{"author":${owner}}', ${at})`,
  );

  const { api } = await launch();
  expect(await api.get("/api/tasks/WEB-1")).toMatchObject({ note: "Which colour?", priority: "normal", runId: "log" });
  const report = await api.get("/api/usage/report?from=2027-01-01&to=2027-01-01");
  expect(
    ["days", "projects", "agents", "models", "tasks"].map((by) =>
      report[by].map(({ key, estimatedMicros }) => [key, estimatedMicros]),
    ),
  ).toEqual(["2027-01-01", "WEB", "WEB/captain", "old:7b", "WEB-1"].map((key) => [[key, 900]]));
  model.script("captain", [finishes()]);
  await comment(api, "WEB-1", "Blue");
  expect((await taskReaches(api, "WEB-1", "done")).runs.map(({ agent }) => agent)).toEqual(["captain", "qa"]);
});

test("a conversation stored under the first migration opens whole, and its queue goes on", async ({
  dataDir,
  launch,
  model,
}) => {
  storeUnderFirstMigration(
    dataDir,
    `
      INSERT INTO Project VALUES ('hq', 'HQ', 'Headquarters', 'headquarters', ${at});
      INSERT INTO Agent VALUES ('boss', 'hq', 'ceo', 'CEO', 'Leads', 'You lead.', 0);
      INSERT INTO Conversation (id, kind, title, projectId, agentId, audience, slot, lastSeq, createdAt)
        VALUES ('talk', 'stream', 'CEO', 'hq', 'boss', 'person:me', 'me/boss', 1, ${at});
      INSERT INTO Entry (conversationId, seq, id, type, text, fields, createdAt)
        VALUES ('talk', 1, 'one', 'message', 'Said before', '{"author":${owner}}', ${at});
      INSERT INTO Queued (id, conversationId, agentId, actorId, requestId, hop, delivery, author, text)
        VALUES ('two', 'talk', 'boss', 'me', 'request', 0, 'queue', '${owner}', 'Queued before')`,
  );

  const hub = await launch();
  expect(await hub.api.get("/api/conversations/ceo")).toMatchObject({
    id: "talk",
    closed: false,
    unread: 0,
    preview: { text: "Said before" },
  });
  model.script("ceo", [says("Here.")]);
  const chat = await hub.openChat();
  await chat.ask("Said after");
  expect(chat.texts("message")).toEqual(["Said before", "Queued before", "Said after", "Here."]);
});
