import { type ReactNode, useRef, useState } from "react";
import { useAction } from "../api/queries.ts";
import { useIsAdmin } from "../apps/queries.ts";
import { Actions, Field, Form } from "../ui/form.tsx";
import { readAmount, type Unit, writeAmount } from "./amounts.ts";

export type AmountField = { name: string; label: string; unit: Unit; hint?: string; isRequired?: boolean };

type Props = {
  fields: AmountField[];
  saved: Partial<Record<string, number>>;
  /** Given only what was edited, so that someone else's change to another field stands. */
  onSave(change: Record<string, number | null>): Promise<unknown>;
  /** In a dialog, which closes once it is saved. */
  onClose?(): void;
  moreActions?: ReactNode;
};

/** Limits in two columns. Nothing is saved while any of them is wrong, and only an admin can type. */
export function AmountsForm({ fields, saved, onSave, onClose, moreActions }: Props): ReactNode {
  const isAdmin = useIsAdmin();
  const grid = useRef<HTMLDivElement>(null);
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [errors, setErrors] = useState<Record<string, string | undefined>>({});
  const save = useAction(onSave, "budget");

  function submit(): void {
    if (!isAdmin || save.isPending) return;
    const change: Record<string, number | null> = {};
    const refused: Record<string, string> = {};
    for (const { name, unit, isRequired } of fields) {
      if (typed[name] === undefined) continue;
      const read = readAmount(typed[name], unit, isRequired);
      if ("error" in read) refused[name] = read.error;
      else change[name] = read.amount;
    }
    setErrors(refused);
    const [first] = Object.keys(refused);
    if (first) grid.current?.querySelector<HTMLElement>(`[name=${first}]`)?.focus();
    else save.mutate(change, { onSuccess: onClose ?? (() => setTyped({})) });
  }

  const actions = isAdmin && (
    <>
      <Actions action={save} onCancel={onClose} />
      {moreActions}
    </>
  );
  return (
    <Form onSubmit={submit} error={save.error} actions={actions}>
      <div ref={grid} className="grid grid-cols-2 gap-3 tabular-nums">
        {fields.map(({ name, label, hint, unit, isRequired }) => (
          <Field
            key={name}
            name={name}
            label={label}
            hint={hint}
            error={errors[name]}
            inputMode={unit === "tokens" ? "numeric" : "decimal"}
            autoComplete="off"
            placeholder={isRequired ? undefined : "No limit"}
            readOnly={!isAdmin}
            value={typed[name] ?? writeAmount(saved[name])}
            onChange={({ target }) => {
              save.reset();
              setTyped({ ...typed, [name]: target.value });
              setErrors({ ...errors, [name]: undefined });
            }}
          />
        ))}
      </div>
    </Form>
  );
}
