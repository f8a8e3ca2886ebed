import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { maskingLines } from "../../src/chat/masked-output.ts";
import { maskKeys } from "../../src/protocol/keys.ts";
import { Vault } from "../../src/store/vault.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, held, says } from "../support/model/replies.ts";
import { sampleKey } from "../support/rooms.ts";
import { createProject, fileTask, finishes, openRun, readFile, runs, taskReaches, writes } from "../support/work.ts";

const random = (length) => "Zq8xW2mN7vB4kL9pR3tY6uH1jF5dS0aG".repeat(4).slice(0, length);
const block = (edge) => `-----${edge} RSA PRIVATE KEY-----`;
const privateKey = `${block("BEGIN")}\n${random(64)}\n${random(64)}\n${block("END")}`;

test.for([
  ["use #.", sampleKey],
  ["密钥是#。", `sk-proj-${random(48)}`],
  ["https://example.org/?key=#&v=1", `AIza${random(35)}`],
  ["https://api.telegram.org/bot#/getMe", `123456789:AA${random(33)}`],
  ["'#'", `xoxb-1234567890-1234567890-${random(24)}`],
  ["#", `M${random(25)}.${random(6)}.${random(38)}`],
  ['{"log":"token\\n#"}', `ghp_${random(36)}`],
  ["#", `AKIA${random(16).toUpperCase()}`],
  ["#", `cadre_${random(43)}`],
  ["Authorization: Bearer #", random(30)],
  ["postgres://app:#@db.example.org/app", "s3cr3t-p@ss"],
  ['{"api_key": "#"}', random(20)],
  ["export DB_PASSWORD=#\r\n", "hunter2hunter2"],
  ["AWS_SECRET_ACCESS_KEY = #", `${random(20)}/${random(19)}`],
  ["api_key;#;live", "a1b2c3d4e5f6g7"],
  ["\u001b[01;31m\u001b[K#\u001b[m and _x_", sampleKey],
  ["_#", sampleKey],
  ['DB_PASSWORD="#"', "Xk9!mQ2vL&8pZr4Tw7"],
  ["Server=db;Pwd=#;", "Xk9mQ2vL8p"],
  ["'api_key' => '#'", random(12)],
  ['api_key: str = "#"', random(12)],
  ["AZURE_OPENAI_KEY=#", "9fceb02d0ae598e95dc970b74767f193"],
  ["my Mistral key is #.", random(32)],
  ["**API key:** #", random(24)],
  ["run --api-key # now", random(24)],
  ["before\n#\nafter", privateKey],
  ["#\nThat was cut off, and these words stay.", `${block("BEGIN")}\n${random(64)}`],
])("a key is masked in %j", ([frame, key]) => {
  expect(maskKeys(frame.replace("#", key))).toBe(frame.replace("#", "[hidden key]"));
});

test.for([
  "api_key = settings.client_key",
  "const token = await fetchToken2(user);",
  "password = os.environ['DB_PASSWORD_2']",
  "apiKey: process.env.OPENAI_API_KEY_2,",
  "api_key = openai_api_key2",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a line of a workflow file
  'password: "${{ secrets.DB_PASSWORD1 }}"',
  "api_key=YOUR_API_KEY_123",
  "max_token = 1000000000",
  "token_url: https://example.org/oauth2/token",
  "secret: ./config/secret2.json",
  "Authorization: Bearer $ACCESS_TOKEN_VALUE",
  "postgres://user:password@localhost:5432/db and http://localhost:3000/@scope",
  "pip install scikit-learn; the task-list-with-a-very-long-name-2024 and sk-learn-is-a-popular-library-in-2024",
  "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 of 01a2d6dd-17e1-73c8-ae9a-8c862c65d946",
  `if (pem.startsWith("${block("BEGIN")}") && pem.endsWith("${block("END")}")) return parse(pem);`,
  "sign(secretKey: Uint8Array): void",
  "token: OAuth2Token, private_key: Ed25519PrivateKey, calculateToken: calculateSha2Token",
  "client_secret = oauth2_client_secret; token = this.#tokens2; LONG_PASSWORD = 0x00000001",
  "existingSecret: postgres-v16-auth",
  "Ski-Pass;SKU-2024-001;49,90\nVictoria's Secret;INV-2024-0042",
  `public_key: ${random(32)}, "key": "${random(32)}"`,
  `echo "${block("BEGIN")}" > k\necho ${random(40)} >> k\nrm -r src\necho "${block("END")}" >> k`,
  "The password: something I forget",
])("%j is left alone", (text) => expect(maskKeys(text)).toBe(text));

test("streamed output is masked wherever its pieces break", () => {
  const output = `one ${sampleKey}\n${privateKey}\ntwo\n`;
  fc.assert(
    fc.property(fc.array(fc.nat(output.length)), (cuts) => {
      let shown = "";
      const show = maskingLines((text) => {
        shown += text;
      });
      const edges = [0, ...cuts.sort((a, b) => a - b), output.length];
      for (let index = 1; index < edges.length; index++) show(output.slice(edges[index - 1], edges[index]));
      expect(shown).toBe("one [hidden key]\n[hidden key]\ntwo\n");
    }),
    { seed: 1 },
  );
});

const filesHolding = (dataDir, text) =>
  readdirSync(dataDir, { recursive: true }).filter(
    (path) => statSync(join(dataDir, path)).isFile() && readFileSync(join(dataDir, path)).includes(text),
  );

test("a key that is sent goes to the vault and nowhere else, by whichever way it is typed", async ({
  hub,
  model,
  dataDir,
}) => {
  await createProject(hub.api);
  const slow = held(["One", " moment."], callsTool("ask_user", { questions: [{ text: "Which key?" }] }));
  model.script("ceo", [
    slow.reply,
    callsTool("search_history", { query: "sk-ant use" }),
    says(`Kept ${sampleKey}`),
    says("Kept too."),
  ]);
  model.script("captain", [finishes()]);
  const chat = await hub.openChat();
  await chat.send(`Use ${sampleKey} for it`);
  const queued = await chat.send("Plain");
  await hub.api.patch(`/api/conversations/ceo/queue/${queued.id}`, { text: `Or ${sampleKey}` });
  slow.release();
  const { card } = await chat.until(() => chat.entries.find((entry) => entry.card));
  await hub.api.post(`/api/conversations/ceo/cards/${card.id}`, { answers: [sampleKey] });
  await hub.api.post("/api/conversations/ceo/memories", { text: `The key is ${sampleKey}` });
  await fileTask(hub.api, `Rotate ${sampleKey}`, { description: sampleKey });
  await Promise.all([chat.answered(queued), taskReaches(hub.api, "WEB-1", "done")]);

  const [{ text, keys }] = chat.entries;
  expect([text, keys]).toEqual(["Use [hidden key] for it", [expect.stringMatching(/^ANTHROPIC_KEY_/)]]);
  expect(model.requests[0].heard).toContain(`in the vault as ${keys[0]}`);
  expect(
    JSON.stringify([chat.entries, chat.of("queue"), model.requests, await hub.api.get("/api/conversations")]),
  ).not.toContain(sampleKey);
  expect(filesHolding(dataDir, sampleKey)).toEqual([]);

  const { id } = await hub.api.get("/api/me");
  expect(await (await Vault.open(dataDir, hub.store.read)).get(hub.store.read, `typed:${id}:${keys[0]}`)).toBe(
    sampleKey,
  );
  expect((await (await hub.addPerson("admin")).get("/api/hidden-keys")).items).toEqual([]);
  await hub.api.delete(`/api/hidden-keys/${keys[0]}`);
  expect((await hub.api.get("/api/hidden-keys")).items).toHaveLength(3);
});

test("a tool's arguments and results are masked, while files are written as the agent meant and never lose a key", async ({
  hub,
  model,
}) => {
  await createProject(hub.api);
  const env = `PORT=1\nKEY=${sampleKey}\n`;
  model.script("captain", [
    writes("app.env", env),
    runs(`cat app.env; seq 20000; echo ${sampleKey} | wc -c; cat app.env`),
    callsTool("read_file", { path: "app.env" }),
    callsTool("search_files", { pattern: "KEY" }),
    writes("app.env", "PORT=2\nKEY=[hidden key]\n"),
    callsTool("edit_file", { path: "app.env", old: "PORT=1", new: "PORT=2" }),
    finishes(`It uses ${sampleKey}`),
  ]);
  await fileTask(hub.api);
  const run = await openRun(hub.api, "WEB-1");
  const { note } = await taskReaches(hub.api, "WEB-1", "done");
  await run.waitFor("Handed in");

  const [, command, read, , rewrite] = run.results();
  const fullOutput = await hub.api.get(`/api/conversations/${run.id}/outputs/${command.tool.id}`);
  expect([read.text, rewrite.tool.outcome, note]).toEqual([
    "PORT=1\nKEY=[hidden key]\n",
    "error",
    "It uses [hidden key]",
  ]);
  expect(command.text).toContain(`\n${sampleKey.length + 1}\n`);
  expect(JSON.stringify([run.frames, model.requests, fullOutput])).not.toContain(sampleKey);
  expect(await readFile(hub.api, "app.env")).toBe(env.replace("1", "2"));
});

test("a call with a masked part is never put to a person, since the card could not show what would run", async ({
  hub,
  model,
}) => {
  model.script("ceo", [runs("echo --token=a1$(date)b2c3d4 password='x1$(whoami)yz'"), says("Left out.")]);
  const chat = await hub.openChat();
  expect(await chat.ask("Go", { approvals: "manual" })).toBe("done");
  expect(model.requests[1].results).toEqual([expect.stringContaining("cannot be shown")]);
});

test("a key that is edited or removed from the queue leaves the vault", async ({ hub, model }) => {
  model.script("ceo", [held(["One", " moment."]).reply]);
  const chat = await hub.openChat();
  await chat.send("First");
  const [edited, removed] = [await chat.send(sampleKey), await chat.send(sampleKey)];
  await hub.api.patch(`/api/conversations/ceo/queue/${edited.id}`, { text: "Never mind" });
  await hub.api.delete(`/api/conversations/ceo/queue/${removed.id}`);
  expect((await hub.api.get("/api/hidden-keys")).items).toEqual([]);
});
