import type { Conversation } from "../../src/protocol/chat.ts";
import type { Project } from "../../src/protocol/org.ts";
import type { Target } from "./dock-state.ts";

/** Something to talk to. An agent is listed before there is any conversation with it. */
export type Listed = {
  key: string;
  target: Target;
  title: string;
  project: string;
  about: string;
  conversation?: Conversation;
};

export function matches(target: Target, conversation: Conversation): boolean {
  if ("id" in target) return conversation.id === target.id;
  return (
    conversation.kind === "stream" && conversation.project === target.project && conversation.agent === target.agent
  );
}

export function agentsOf({ key: project, agents }: Project, conversations: Conversation[]): Listed[] {
  return agents
    .filter(({ enabled }) => enabled)
    .map(({ handle: agent, name, summary }) => {
      const target = { project, agent };
      return {
        key: `${project}-${agent}`,
        target,
        title: name,
        project,
        about: summary,
        conversation: conversations.find((one) => matches(target, one)),
      };
    });
}

export function toListed(conversation: Conversation): Listed {
  const { id, title, project, agents, general } = conversation;
  const about = general ? "The whole team" : agents.map((handle) => `@${handle}`).join(" ");
  return { key: id, target: { id }, title, project, about, conversation };
}

export function roomsOf({ key }: Project, conversations: Conversation[]): Listed[] {
  const rooms = conversations.filter(({ kind, project, closed }) => kind === "room" && project === key && !closed);
  return rooms.sort((a, b) => Number(b.general ?? false) - Number(a.general ?? false)).map(toListed);
}

/** An id is a UUID that begins with its time. A fork is newer than anything said in it. */
const activeAt = ({ id, preview }: Conversation): number =>
  Math.max(Number.parseInt(id.slice(0, 13).replace("-", ""), 16), preview ? Date.parse(preview.createdAt) : 0);

/** The one last begun or spoken in comes first. */
export function threadsIn(conversations: Conversation[]): Conversation[] {
  return conversations
    .filter(({ kind, closed }) => kind === "thread" && !closed)
    .sort((a, b) => activeAt(b) - activeAt(a));
}

/** What is closed cannot be answered, so it asks for no attention. */
export const unreadIn = (conversations: Conversation[]): number =>
  conversations.reduce((sum, { unread, closed }) => sum + (closed ? 0 : unread), 0);
