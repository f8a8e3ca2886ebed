import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../ui/button.tsx";

/** A saved one has a value that is never shown, and keeps it unless another is typed. */
export type Variable = { key: number; name: string; value: string; isSaved?: boolean };

type Props = { variables: Variable[]; onChange(variables: Variable[]): void };

export function VariableFields({ variables, onChange }: Props): ReactNode {
  const edit = (key: number, change: Partial<Variable>): void =>
    onChange(variables.map((variable) => (variable.key === key ? { ...variable, ...change } : variable)));
  const add = (): void => onChange([...variables, { key: (variables.at(-1)?.key ?? 0) + 1, name: "", value: "" }]);
  return (
    <fieldset className="flex min-w-0 flex-col gap-2">
      <legend className="mb-1.5 text-sm font-medium">Variables</legend>
      {variables.map(({ key, name, value, isSaved }, index) => (
        <div key={key} className="flex items-center gap-2">
          <input
            aria-label={`Name of variable ${index + 1}`}
            className="control min-w-0 flex-1 font-mono"
            placeholder="API_KEY"
            required
            pattern="[A-Za-z_]\w*"
            title="Letters, digits and _"
            spellCheck={false}
            readOnly={isSaved}
            value={name}
            onChange={({ target }) => edit(key, { name: target.value.trim() })}
          />
          <input
            aria-label={`Value of variable ${index + 1}`}
            className="control min-w-0 flex-1"
            type="password"
            autoComplete="new-password"
            placeholder={isSaved ? "Saved" : "Value"}
            value={value}
            onChange={({ target }) => edit(key, { value: target.value })}
          />
          <IconButton
            icon={X}
            label={`Remove variable ${index + 1}`}
            onClick={() => onChange(variables.filter((variable) => variable.key !== key))}
          />
        </div>
      ))}
      <Button icon={Plus} className="self-start" onClick={add}>
        Add a variable
      </Button>
      <p className="text-xs text-muted">Keys go here. They are kept in the vault, and only this program gets them.</p>
    </fieldset>
  );
}
