import type { WebClient } from "@slack/web-api";
import type { Inbound, InboundMessage, Said } from "../../src/protocol/bridge.ts";
import { byTime, isDirect, isFromPerson, isTs, msOf, readChannel, readThread, type SlackMessage } from "./api.ts";
import { codeOf } from "./failures.ts";
import { fromMessage, idOf, type Workspace } from "./inbound.ts";

/** Where and from when one chat may have missed something. */
export type Gap = { since: number; threadIds: string[] };

const dayMs = 86_400_000;
const mostThreads = 20;

export async function saidBefore(
  client: WebClient,
  { self, directory }: Workspace,
  { messageId, address: { chatId, threadId = messageId } }: InboundMessage,
  limit: number,
): Promise<Said[]> {
  const latest = isTs(messageId) ? messageId : undefined;
  const counts = (message: SlackMessage): boolean => isFromPerson(message, self) && (!latest || message.ts < latest);
  const messages =
    threadId === messageId
      ? await readChannel(client, chatId, (found) => found.filter(counts).length >= limit, latest)
      : await readThread(client, chatId, threadId);
  const talk = messages.filter(counts);
  return Promise.all(
    talk.slice(Math.max(0, talk.length - limit)).map(async (message) => {
      const files = (message.files ?? []).map(({ name = "file" }) => `[${name}]`);
      const [name, text] = await Promise.all([
        directory.userName(message.user ?? ""),
        directory.readable(message, self),
      ]);
      return { messageId: message.ts, name, text: [text, ...files].join(" ").trim() };
    }),
  );
}

/** What was meant for the bot in one chat while nobody listened, oldest first, or that it was removed meanwhile. */
export async function missedIn(client: WebClient, workspace: Workspace, chatId: string, gap: Gap): Promise<Inbound[]> {
  const { self, directory, threads } = workspace;
  const left: Inbound[] = [{ id: idOf(self, chatId, "left", String(gap.since)), type: "left", chatId }];
  directory.forgetChannel(chatId);
  if (!isDirect(chatId) && !(await directory.channel(chatId)).hasBot) return left;

  const since = Math.max(gap.since, Date.now() - dayMs);
  const isNew = (ts?: string): boolean => !!ts && msOf(ts) >= since;
  let roots: SlackMessage[];
  try {
    // Not cut off at `since`: an older message is the only sign that its thread has new replies.
    roots = await readChannel(client, chatId, (found) => !isNew(found.at(-1)?.ts));
  } catch (error) {
    if (!/^(not_in_channel|channel_not_found)$/.test(codeOf(error) ?? "")) throw error;
    return isDirect(chatId) ? [] : left;
  }

  const grown = roots.filter((root) => isNew(root.latest_reply)).map(({ ts }) => ts);
  const unseen = gap.threadIds.filter((id) => !roots.some(({ ts }) => ts === id));
  const messages = new Map(roots.map((root) => [root.ts, root]));
  for (const root of [...new Set([...unseen, ...grown])].slice(-mostThreads))
    for (const reply of await threads.read(chatId, root)) messages.set(reply.ts, reply);

  const events: Inbound[] = [];
  for (const message of [...messages.values()].filter(({ ts }) => isNew(ts)).sort(byTime))
    events.push(...(await fromMessage(workspace, chatId, message)));
  return events;
}
