import { type ReactNode, useState } from "react";
import type { Task } from "../../src/protocol/tasks.ts";
import { useList } from "../api/queries.ts";
import { Picker } from "../ui/picker.tsx";
import { queryOf, useLabels } from "./queries.ts";
import { StatusIcon } from "./status-mark.tsx";

const mostChoices = 6;

type Props = {
  label: string;
  project?: string;
  /** What is not to be offered. */
  taken: string[];
  autoFocus?: boolean;
  onPick(value: string): void;
};

/** Offers the labels in use, and takes a new one. With `keepsTyped`, leaving the field picks what is in it. */
export function LabelPicker({ project, taken, keepsTyped, ...rest }: Props & { keepsTyped?: boolean }): ReactNode {
  const [typed, setTyped] = useState("");
  const name = typed.trim().toLowerCase();
  const known = useLabels(project);
  const choices = [...new Set([name, ...known.filter((label) => label.includes(name))])]
    .filter((label) => label && !taken.includes(label))
    .slice(0, mostChoices)
    .map((value) => ({
      value,
      row: <span className="truncate">{known.includes(value) ? value : `New label: ${value}`}</span>,
    }));
  function keepTyped(): void {
    if (name && !taken.includes(name)) rest.onPick(name);
    setTyped("");
  }
  return (
    <Picker
      {...rest}
      typed={typed}
      maxLength={40}
      choices={choices}
      onType={(text) => setTyped(text.replaceAll(",", ""))}
      onBlur={keepsTyped ? keepTyped : undefined}
    />
  );
}

/** Finds a task of the project by its key or its words. */
export function TaskPicker({ project, taken, ...rest }: Props): ReactNode {
  const [typed, setTyped] = useState("");
  const query = queryOf({ project, q: typed.trim(), limit: String(mostChoices + taken.length) });
  const found = useList<Task>(`/tasks?${query}`, ["task"]);
  const choices = (found.data ?? [])
    .filter(({ key }) => !taken.includes(key))
    .slice(0, mostChoices)
    .map(({ key, title, status }) => ({
      value: key,
      row: (
        <>
          <StatusIcon status={status} />
          <span className="shrink-0 text-muted">{key}</span>
          <span className="truncate">{title}</span>
        </>
      ),
    }));
  const nothing = found.error?.message ?? (found.data && "No task matches.");
  return <Picker {...rest} typed={typed} maxLength={200} choices={choices} nothing={nothing} onType={setTyped} />;
}
