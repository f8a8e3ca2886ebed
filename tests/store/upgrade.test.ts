import { cpSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { shipped } from "../../src/paths.ts";
import { migrate } from "../../src/store/migrate.ts";
import { test } from "../support/fixtures.ts";
import { says } from "../support/model/replies.ts";

test("a conversation stored under the first migration opens whole, and its queue goes on", async ({
  dataDir,
  launch,
  model,
}) => {
  const [file, first] = [join(dataDir, "cadre.db"), join(dataDir, "first")];
  cpSync(join(shipped.migrations, "0001_init"), join(first, "0001_init"), { recursive: true });
  migrate(file, first);
  const [at, owner] = ["'2027-01-01T00:00:00.000+00:00'", '{"kind":"person","name":"Owner"}'];
  new Database(file)
    .exec(`
      INSERT INTO Person (id, name, role, createdAt) VALUES ('me', 'Owner', 'owner', ${at});
      INSERT INTO Project VALUES ('hq', 'HQ', 'Headquarters', 'headquarters', ${at});
      INSERT INTO Agent VALUES ('boss', 'hq', 'ceo', 'CEO', 'Leads', 'You lead.', 0);
      INSERT INTO Request (id, actorId, createdAt) VALUES ('request', 'me', ${at});
      INSERT INTO Conversation (id, kind, title, projectId, agentId, audience, slot, lastSeq, createdAt)
        VALUES ('talk', 'stream', 'CEO', 'hq', 'boss', 'person:me', 'me/boss', 1, ${at});
      INSERT INTO Entry (conversationId, seq, id, type, text, fields, createdAt)
        VALUES ('talk', 1, 'one', 'message', 'Said before', '{"author":${owner}}', ${at});
      INSERT INTO Queued (id, conversationId, agentId, actorId, requestId, hop, delivery, author, text)
        VALUES ('two', 'talk', 'boss', 'me', 'request', 0, 'queue', '${owner}', 'Queued before')`)
    .close();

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
