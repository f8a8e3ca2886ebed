import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Conversation } from "../../src/protocol/chat.ts";
import { api } from "../api/client.ts";
import { keepConversation } from "../api/conversations.ts";
import { useAction, useProjects } from "../api/queries.ts";
import { earlyApprovalsKey, useApprovalChoice } from "../cards/use-approval-choice.ts";
import { ConversationContext, type Surroundings } from "../chat/conversation-context.ts";
import type { Outgoing } from "../chat/conversation-state.ts";
import { storeOf } from "../chat/conversation-store.ts";
import { Composer } from "../composer/composer.tsx";
import { addToDraft } from "../composer/drafts.ts";
import { DropZone } from "../composer/drop-zone.tsx";
import { giveBack, moveDraft } from "../composer/give-back.ts";
import { FocusSlot } from "../focus/focus-slot.tsx";
import { useRights } from "../org/queries.ts";
import { switchEarlyServices } from "../services/queries.ts";
import { Callout } from "../ui/callout.tsx";
import { isTouchScreen } from "../ui/device.ts";
import { SmallSelect } from "../ui/small-select.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { forgetStored, readStored, readStoredJson, writeStoredJson } from "../ui/use-stored.ts";
import { useTitle } from "../ui/use-title.ts";
import { ModeMenu } from "./mode-menu.tsx";
import { newThreadId, threadPath } from "./place.ts";
import { Controls } from "./slots.tsx";
import { choiceToSend, pick, pickedFor } from "./use-choice.ts";

// What is sent before its thread has been made waits in the storage, where neither a failure nor a reload loses it.
const earlyKey = (id: string): string => `early:${id}`;

function takeEarly(id: string): Outgoing[] {
  const messages = readStoredJson<Outgoing[]>(earlyKey(id)) ?? [];
  writeStoredJson(earlyKey(id), undefined);
  return messages;
}

function giveBackEarly(id: string): void {
  for (const message of takeEarly(id)) giveBack(id, message);
}

export function NewThread({ projectKey }: { projectKey: string }): ReactNode {
  useTitle("New chat");
  const [pickedAgent, pickAgent] = useState<string>();
  function moveTo(key: string): void {
    const [from, to] = [newThreadId(projectKey), newThreadId(key)];
    const mode = pickedFor(from)?.mode;
    if (mode) pick(to, { mode });
    moveDraft(from, to);
    navigate(threadPath(to), { replace: true });
  }
  return (
    <Loaded query={useProjects()}>
      {(all) => {
        const projects = all.filter(({ key }) => key !== "HQ");
        const project = projects.find(({ key }) => key === projectKey);
        if (!project && projectKey !== "HQ") return <Empty title="There is no such project" />;
        const roster = project?.agents.filter(({ enabled }) => enabled) ?? [{ handle: "ceo", name: "the CEO" }];
        const agent = roster.find(({ handle }) => handle === pickedAgent) ?? roster[0];
        return (
          <FirstMessage projectKey={projectKey} agent={agent?.handle} label={`Message ${agent?.name ?? "the team"}`}>
            <SmallSelect
              quiet
              label="Project"
              value={projectKey}
              choices={[
                { value: "HQ", name: "At HQ" },
                ...projects.map(({ key, name }) => ({ value: key, name: `In ${name}` })),
              ]}
              onChange={moveTo}
            />
            <SmallSelect
              quiet
              label="Agent"
              value={agent?.handle ?? ""}
              choices={roster.map(({ handle, name }) => ({ value: handle, name: `With ${name}` }))}
              onChange={pickAgent}
            />
          </FirstMessage>
        );
      }}
    </Loaded>
  );
}

type Props = { projectKey: string; agent?: string; label: string; children: ReactNode };

function FirstMessage({ projectKey: project, agent, label, children }: Props): ReactNode {
  const id = newThreadId(project);
  const { mayChange } = useRights();
  const box = useRef<HTMLTextAreaElement>(null);
  const approvals = useApprovalChoice(id, false).forMessage;
  const thread = useMemo(
    (): Conversation => ({
      id,
      kind: "thread",
      title: "New chat",
      project,
      agent,
      agents: agent ? [agent] : [],
      closed: false,
      unread: 0,
      needsYou: false,
    }),
    [id, project, agent],
  );
  const surroundings = useMemo(
    (): Surroundings => ({
      id,
      kind: "thread",
      agents: [],
      canWrite: true,
      draft: (text) => addToDraft(id, text),
      focus: () => void (isTouchScreen() || box.current?.focus()),
      convert() {},
    }),
    [id],
  );
  useEffect(() => giveBackEarly(id), [id]);

  // If a later step fails, trying again makes no second thread.
  const made = useRef<Conversation>(undefined);
  async function make(): Promise<Conversation> {
    const choice = choiceToSend(thread, mayChange);
    made.current = made.current
      ? await api<Conversation>("PATCH", `/conversations/${made.current.id}`, choice)
      : await api<Conversation>("POST", "/conversations", { kind: "thread", project, agent, ...choice });
    const mode = readStored(earlyApprovalsKey(id));
    if (mode) await api("PUT", `/conversations/${made.current.id}/approvals`, { mode });
    await switchEarlyServices(id, made.current.id);
    return keepConversation(made.current);
  }
  function moveInto(threadId: string): void {
    for (const message of takeEarly(id)) storeOf(threadId).send(message);
    moveDraft(id, threadId);
    forgetStored(id);
    if (box.current) navigate(threadPath(threadId), { replace: true });
  }
  const begin = useAction(async () => moveInto((await make()).id));
  function send(message: Outgoing): void {
    const waiting = readStoredJson<Outgoing[]>(earlyKey(id)) ?? [];
    writeStoredJson(earlyKey(id), [...waiting, { ...choiceToSend(thread, mayChange), ...message, approvals }]);
    if (!begin.isPending) begin.mutate(undefined, { onError: () => giveBackEarly(id) });
  }

  return (
    <ConversationContext value={surroundings}>
      <DropZone conversationId={id} takesReferences>
        <div className="mx-auto flex min-h-0 w-full max-w-2xl flex-1 flex-col justify-center px-4">
          <h1 className="text-center text-xl font-semibold tracking-tight">What shall we work on?</h1>
          <div className="mt-2 mb-5 flex justify-center gap-1 text-muted">{children}</div>
          {begin.error && (
            <div className="mb-2">
              <Callout tone="bad">Not sent. {begin.error.message}</Callout>
            </div>
          )}
          <FocusSlot thread={thread} prepare={make} onStarted={moveInto} />
          <Composer
            conversation={thread}
            box={box}
            label={label}
            autoFocus
            isWorking={false}
            canStop={false}
            isStopping={false}
            controls={
              <>
                <Controls thread={thread} />
                <ModeMenu thread={thread} />
              </>
            }
            footnote={
              begin.isPending ? "Starting the thread…" : "Only you can read it. It works on its own copy of the files."
            }
            onSend={send}
            onStop={async () => {}}
          />
        </div>
      </DropZone>
    </ConversationContext>
  );
}
