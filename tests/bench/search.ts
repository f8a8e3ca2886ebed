import Database from "better-sqlite3";
import { within } from "./rig.ts";
import { median, repeat, timed } from "./stats.ts";

const entries = 1_000_000;

/** Writes straight into the log. The triggers index it as they would anything that the hub writes. */
function fill(hub, conversationId: string) {
  const db = new Database(`${hub.env.CADRE_DATA_DIR}/cadre.db`);
  db.prepare(`
    WITH RECURSIVE n(seq) AS (SELECT 1 UNION ALL SELECT seq + 1 FROM n LIMIT ${entries})
    INSERT INTO Entry (conversationId, seq, id, type, text, fields, createdAt)
    SELECT ?, seq, 'e' || seq, 'message', 'The deployment of build ' || seq || ' went well, then we rested', ?, ? FROM n`).run(
    conversationId,
    JSON.stringify({ author: { kind: "person", name: "Owner" } }),
    new Date().toISOString().replace("Z", "+00:00"),
  );
  db.prepare("UPDATE Conversation SET lastSeq = ? WHERE id = ?").run(entries, conversationId);
  db.close();
}

export async function search(rig) {
  const { hub, api } = await rig.newHub();
  await api.post("/api/projects", { name: "Website", key: "WEB" });
  const { id } = await api.post("/api/conversations", { kind: "stream", project: "WEB", agent: "captain" });
  await hub.kill();
  fill(hub, id);
  await hub.start();

  const queries = {
    "a word that all have": "deployment",
    "the start of that word": "deplo",
    "two letters": "th",
    "that word and a rare one": "deployment 123456",
  };
  const figures = [];
  for (const [name, q] of Object.entries(queries)) {
    const path = `/api/search?${new URLSearchParams({ q })}`;
    if ((await api.get(path)).items.length === 0) throw new Error(`Nothing was found for "${q}"`);
    const times = await repeat(21, () => timed(() => api.get(path)));
    figures.push(within(`search of 1,000,000 messages: ${name}`, "ms", median(times), 50));
  }
  await hub.kill();
  return figures;
}
