import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { launchBrowser, viewports } from "../support/browser.ts";
import { against, within } from "./rig.ts";
import { median, repeat, timed } from "./stats.ts";
import { talker } from "./talker.ts";

const reply =
  "Here is **what I found**, in short:\n\n- the form posts twice on `slow` networks\n- the header is too loud\n\nI would mend the form first, since it loses orders, and then look at the header together with the footer.";

/** Writes exchanges straight into a stream that the hub has not yet read. None has been compacted, which is the worst case. */
export function fill(hub, conversationId: string, entries: number) {
  const db = new Database(`${hub.env.CADRE_DATA_DIR}/cadre.db`);
  const add = db.prepare(
    "INSERT INTO Entry (conversationId, seq, id, type, text, fields, step, createdAt) VALUES (?, ?, ?, 'message', ?, ?, ?, ?)",
  );
  const at = new Date().toISOString().replace("Z", "+00:00");
  db.transaction(() => {
    for (let seq = 1; seq < entries; seq += 2) {
      const turnId = `turn-${seq}`;
      add.run(
        conversationId,
        seq,
        `e${seq}`,
        `Question ${seq}: what should we mend first, and why?`,
        JSON.stringify({ turnId, author: { kind: "person", name: "Owner" } }),
        null,
        at,
      );
      const text = `${reply} Answer ${seq + 1}.`;
      const fields = { turnId, author: { kind: "agent", name: "Captain", handle: "captain" }, status: "complete" };
      add.run(
        conversationId,
        seq + 1,
        `e${seq + 1}`,
        text,
        JSON.stringify(fields),
        JSON.stringify({ origin: "", seen: seq, parts: [{ type: "text", text }] }),
        at,
      );
    }
    db.prepare("UPDATE Conversation SET lastSeq = ? WHERE id = ?").run(entries, conversationId);
  })();
  db.close();
}

async function streamsOf(rig, sizes: number[]) {
  const { hub, api } = await rig.newHub();
  await api.post("/api/projects", { name: "Website", key: "WEB" });
  const ids = await repeat(sizes.length, async (index) => {
    const { id } = await api.post("/api/conversations", {
      kind: "stream",
      project: "WEB",
      agent: ["captain", "engineer", "designer"][index],
    });
    fill(hub, id, sizes[index]);
    return id;
  });
  return { hub, api, ids };
}

const ratioOf = (figure, pairs) =>
  against(figure, "ms", median(pairs.map(([ms]) => ms)), median(pairs.map(([, ms]) => ms)), { atMost: 1.5 });

/** The bench's model never finishes a summary, so both streams stay full. */
export async function longFirstToken(rig) {
  const { hub, api, ids } = await streamsOf(rig, [100_000, 2600]);
  const { usedTokens, limitTokens } = await api.get(`/api/conversations/${ids[1]}/context`);
  if (usedTokens < 0.9 * limitTokens)
    throw new Error(`The shorter stream fills only ${usedTokens} of ${limitTokens} tokens`);
  const [toLong, toFull] = await Promise.all(ids.map((id) => talker(api, id)));
  const pairs = await repeat(50, async () => [await toLong(), await toFull()]);
  await hub.kill();
  return [ratioOf("first token at 100,000 entries, to a full window's", pairs.slice(10))];
}

/** Runs in the page: from a click on a chat card to the frame that shows the text. */
const clickUntil = `async (name, text) => {
  const start = performance.now();
  [...document.querySelectorAll("nav li button")].find((card) => card.innerText.includes(name)).click();
  do await new Promise(requestAnimationFrame); while (!document.querySelector("aside [role=log]")?.textContent.includes(text));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}`;

export async function inTheBrowser(rig) {
  const { hub, ids } = await streamsOf(rig, [100_000, 0, 2600]);
  const browser = await launchBrowser();
  const page = await browser.newPage({ viewport: viewports.desktop });
  await page.goto(hub.link);
  const open = (id, text) =>
    timed(async () => {
      await page.goto(`${hub.url}/projects/WEB?chat=${id}`, { waitUntil: "commit" });
      await page.waitForFunction(
        (shown) => document.querySelector("aside [role=log]")?.textContent.includes(shown),
        text,
      );
    });
  const opens = await repeat(15, async () => [
    await open(ids[0], "Answer 100000."),
    await open(ids[1], "Only you can read this"),
  ]);

  const pick = (name, text) => page.evaluate(`(${clickUntil})(${JSON.stringify(name)}, ${JSON.stringify(text)})`);
  const switches = await repeat(11, async () => [
    await pick("Captain", "Answer 100000."),
    await sleep(400),
    await pick("Designer", "Answer 2600."),
    await sleep(400),
  ]);

  const box = page.getByRole("textbox", { name: "Message Designer" });
  await box.fill("Write at length");
  await box.press("Enter");
  await page.getByText("Section 40").waitFor();
  await page.evaluate(`window.lags = [];
    addEventListener("keydown", ({ timeStamp }) => requestAnimationFrame(() => setTimeout(() => lags.push(performance.now() - timeStamp))))`);
  await box.pressSequentially("Typing while a long reply streams in above. ".repeat(3), { delay: 40 });
  const lags: number[] = await page.evaluate("lags");
  if ((await page.getByRole("button", { name: "Stop" }).count()) === 0)
    throw new Error("The reply ended before the typing did");

  await Promise.all([browser.close(), hub.kill()]);
  return [
    ratioOf("opening 100,000 entries from a link, to a new stream", opens.slice(2)),
    within("switching to a room already seen, p50", "ms", median(switches.slice(1).flat().filter(Boolean)), 100),
    within(
      "key to frame during a long reply, p95",
      "ms",
      lags.toSorted((a, b) => a - b)[Math.floor(lags.length * 0.95)],
      50,
    ),
  ];
}
