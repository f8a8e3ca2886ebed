import Database from "better-sqlite3";
import { launchBrowser, viewports } from "../support/browser.ts";
import { createProject } from "../support/work.ts";
import { within } from "./rig.ts";
import { median, repeat } from "./stats.ts";

const steps = 1000;
const author = { kind: "agent", name: "Captain", handle: "captain" };

/** Writes one finished turn straight into a thread. Each step is a call and a result of a kilobyte. */
function fillTurn(hub, conversationId: string) {
  const db = new Database(`${hub.env.CADRE_DATA_DIR}/cadre.db`);
  const insert = db.prepare(
    "INSERT INTO Entry (conversationId, seq, id, type, text, fields, createdAt) VALUES (?, ?, ?, ?, ?, ?, ?)",
  );
  const at = new Date().toISOString().replace("Z", "+00:00");
  let seq = 0;
  const add = (type, text, fields) =>
    insert.run(conversationId, ++seq, `e${seq}`, type, text, JSON.stringify({ turnId: "turn", author, ...fields }), at);
  db.transaction(() => {
    add("message", "Read everything", { author: { kind: "person", name: "Owner" } });
    for (let step = 1; step <= steps; step++) {
      const tool = { id: `call-${step}`, name: "read_file" };
      add("tool", `Reading src/part-${step}.ts`, { tool: { ...tool, phase: "call" } });
      add("tool", "export const answer = 42;\n".repeat(40), { tool: { ...tool, phase: "result", outcome: "ok" } });
    }
    add("message", "I have read it all.", { status: "complete" });
    db.prepare("UPDATE Conversation SET lastSeq = ? WHERE id = ?").run(seq, conversationId);
  })();
  db.close();
}

/** Runs in the page: from a click on the timeline's summary to the frame that has every step. */
const unfold = `async () => {
  const start = performance.now();
  document.querySelector("[role=log] button[aria-expanded=false]").click();
  do await new Promise(requestAnimationFrame); while (document.querySelector("[aria-label=Steps]")?.children.length !== ${steps});
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}`;

/** Each round begins on a fresh page, which has only the log's end, so opening includes fetching the steps. */
export async function longTimeline(rig) {
  const { hub, api } = await rig.newHub();
  await createProject(api);
  const { id } = await api.post("/api/conversations", { kind: "thread", project: "WEB" });
  fillTurn(hub, id);
  const browser = await launchBrowser();
  const page = await browser.newPage({ viewport: viewports.desktop });
  await page.goto(hub.link);
  const opens = await repeat(11, async () => {
    await page.goto(`${hub.url}/threads/${id}`, { waitUntil: "networkidle" });
    await page.getByText("I have read it all.").waitFor();
    return page.evaluate(`(${unfold})()`);
  });
  await Promise.all([browser.close(), hub.kill()]);
  return [within("opening a 1,000-step timeline, p50", "ms", median(opens.slice(2)), 300)];
}
