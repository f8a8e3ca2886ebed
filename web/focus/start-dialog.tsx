import { type LucideIcon, Monitor, ScrollText, SquareTerminal } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ReachableApp } from "../../src/protocol/apps.ts";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { Focus, FocusSource, NewFocus } from "../../src/protocol/focus.ts";
import { focusLimits } from "../../src/protocol/focus-limits.ts";
import { api } from "../api/client.ts";
import { keepConversation } from "../api/conversations.ts";
import { queryClient, useAction, useList, useSandbox } from "../api/queries.ts";
import { clearDraft, draftIn } from "../composer/drafts.ts";
import { useRights } from "../org/queries.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, CheckField, Field, Form, SelectField, TextField } from "../ui/form.tsx";
import { readStoredJson, writeStoredJson } from "../ui/use-stored.ts";
import { useScreenPicker } from "./screen-picker.tsx";
import { canShare } from "./shares.ts";

type Kind = FocusSource["kind"];
type Fields = Record<string, string | undefined>;

export const kinds: Record<Kind, { name: string; Icon: LucideIcon; example: string }> = {
  screen: { name: "Screen", Icon: Monitor, example: "Tell me when the deploy has finished, or has failed" },
  command: { name: "Command", Icon: SquareTerminal, example: "When a test fails, find out why" },
  log: { name: "Log file", Icon: ScrollText, example: "Explain each new error, and ignore the rest" },
};

const intervals = { 5: "5 seconds", 30: "30 seconds", 120: "2 minutes", 600: "10 minutes", 3600: "hour" };

function sourceOf(kind: Kind, { command = "", everySeconds, path = "" }: Fields): FocusSource {
  if (kind === "command") return { kind, command, everySeconds: Number(everySeconds) || undefined };
  return kind === "log" ? { kind, path, command: command.trim() || undefined } : { kind };
}

export type Starting = {
  thread: Conversation;
  /** Gives the thread, made if it is new, with the model that the person has picked. */
  prepare(): Promise<Conversation>;
  onStarted?(threadId: string): void;
};

export function StartDialog({ thread, prepare, onStarted, onClose }: Starting & { onClose(): void }): ReactNode {
  const { mayChange } = useRights();
  const [last] = useState(() => readStoredJson<Fields>(`focus:${thread.id}`) ?? {});
  const [draft] = useState(() => draftIn(thread.id).trim());
  const [picked, pickKind] = useState((last.kind as Kind) ?? (canShare() ? "screen" : "command"));
  const kind = mayChange ? picked : "screen";
  const screen = useScreenPicker(thread.id, () => start.reset());
  const apps = useList<ReachableApp>("/me/apps", ["bridge", "person"]).data ?? [];
  const keepsRunning = useSandbox().data?.engine !== "builtin";

  const start = useAction(async (fields: Fields) => {
    const share = kind === "screen" ? screen.require() : undefined;
    const { instruction = "", allowExecution, app } = fields;
    const { id } = await prepare();
    const path = `/conversations/${id}/focus`;
    const wanted: NewFocus = {
      source: sourceOf(kind, fields),
      instruction,
      allowExecution: Boolean(allowExecution),
      app: app || undefined,
    };
    const focus = await api<Focus>("POST", path, wanted);
    share?.(id, focus.id);
    queryClient.setQueryData([path], focus);
    writeStoredJson(`focus:${id}`, fields);
    if (draft) clearDraft(thread.id);
    keepConversation(await api<Conversation>("GET", `/conversations/${id}`));
    onStarted?.(id);
    onClose();
  });

  const code = { className: "control font-mono", autoComplete: "off", autoCapitalize: "off", spellCheck: false };
  const command = { ...code, name: "command", maxLength: focusLimits.commandChars, defaultValue: last.command };
  return (
    <Dialog title="Focus" isWide onClose={onClose}>
      <Form
        onSubmit={start.mutate}
        error={start.error}
        actions={<Actions action={start} label="Start focus" onCancel={onClose} />}
      >
        {mayChange && <KindPicker kind={kind} onPick={pickKind} />}
        {kind === "screen" && screen.picker}
        {kind === "command" && (
          <div className="grid gap-3 sm:grid-cols-[1fr_13rem]">
            <Field
              {...command}
              label="Command"
              required
              placeholder="npm test"
              hint="It runs in the sandbox, on this thread's files."
            />
            <SelectField
              label="Run it"
              name="everySeconds"
              defaultValue={last.everySeconds ?? focusLimits.everySeconds.usual}
            >
              {Object.entries(intervals).map(([seconds, name]) => (
                <option key={seconds} value={seconds}>
                  Every {name}
                </option>
              ))}
              {keepsRunning && <option value="">Once; it keeps running</option>}
            </SelectField>
          </div>
        )}
        {kind === "log" && (
          <div className="grid gap-3 sm:auto-cols-fr sm:grid-flow-col">
            <Field
              {...code}
              label="File"
              name="path"
              required
              defaultValue={last.path}
              placeholder="logs/app.log"
              hint="In the sandbox, from the project's root."
            />
            {keepsRunning && (
              <Field
                {...command}
                label="Command that writes it"
                placeholder="npm start"
                hint="Optional. It is kept running."
              />
            )}
          </div>
        )}
        <TextField
          label="When it changes"
          name="instruction"
          required
          rows={2}
          maxLength={focusLimits.instructionChars}
          defaultValue={draft || last.instruction}
          placeholder={kinds[kind].example}
        />
        {mayChange && (
          <div>
            <CheckField label="Allow execution" name="allowExecution" />
            <p className="mt-1 pl-6.5 text-xs text-muted">
              The agent may edit this thread's files and run commands in the sandbox. A risky command asks you every
              time.
            </p>
          </div>
        )}
        {apps.length > 0 && (
          <SelectField label="Send results" name="app" defaultValue={last.app}>
            <option value="">Only here</option>
            {apps.map(({ app, label }) => (
              <option key={app} value={app}>
                Here and to {label}
              </option>
            ))}
          </SelectField>
        )}
      </Form>
    </Dialog>
  );
}

function KindPicker({ kind, onPick }: { kind: Kind; onPick(kind: Kind): void }): ReactNode {
  return (
    <fieldset aria-label="What to watch" className="grid min-w-0 grid-cols-3 gap-0.5 rounded-lg bg-wash p-0.5">
      {Object.entries(kinds).map(([value, { name, Icon }]) => (
        <label
          key={value}
          className="relative flex h-8 items-center justify-center gap-1.5 rounded-md text-sm font-medium text-muted outline-accent has-checked:bg-raised has-checked:text-ink has-checked:shadow-xs has-focus-visible:outline-2"
        >
          <input
            type="radio"
            name="kind"
            value={value}
            checked={value === kind}
            onChange={() => onPick(value as Kind)}
            className="absolute inset-0 cursor-pointer opacity-0 size-full"
          />
          <Icon size={14} className="shrink-0" /> {name}
        </label>
      ))}
    </fieldset>
  );
}
