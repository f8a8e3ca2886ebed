import { ChevronDown } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useId } from "react";
import { Button } from "./button.tsx";
import { Callout } from "./callout.tsx";

/** Whether a key belongs to an input method. Safari ends the composition first, and then only the code tells. */
export const isComposing = ({ nativeEvent }: KeyboardEvent): boolean =>
  nativeEvent.isComposing || nativeEvent.keyCode === 229;

type FormProps = {
  onSubmit(fields: Record<string, string>): void;
  error?: Error | null;
  actions: ReactNode;
  children: ReactNode;
};

/** Hands over its named fields as text, and shows what went wrong beside the buttons. */
export function Form({ onSubmit, error, actions, children }: FormProps): ReactNode {
  return (
    <form
      className="flex flex-col gap-4"
      onKeyDown={(event) =>
        event.key === "Enter" &&
        event.target instanceof HTMLInputElement &&
        isComposing(event) &&
        event.preventDefault()
      }
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
      }}
    >
      {children}
      {error && <Callout tone="bad">{error.message}</Callout>}
      <div className="flex flex-wrap items-center gap-2">{actions}</div>
    </form>
  );
}

type Labelling = { label: string; hint?: ReactNode };

/** An error stands in the hint's place. */
type Refusable = Labelling & { error?: string };

function Labelled({
  label,
  hint,
  error,
  control,
}: Refusable & {
  control(props: { id: string; className: string; "aria-describedby"?: string }): ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <div className="flex min-w-0 flex-col gap-1.5">
      <label htmlFor={id} className="text-sm font-medium">
        {label}
      </label>
      {control({ id, className: "control", "aria-describedby": error || hint ? `${id}-hint` : undefined })}
      {(error || hint) && (
        <p id={`${id}-hint`} className={`text-xs ${error ? "text-bad" : "text-muted"}`}>
          {error || hint}
        </p>
      )}
    </div>
  );
}

export function Field({ label, hint, error, ...input }: Refusable & ComponentProps<"input">): ReactNode {
  return (
    <Labelled
      label={label}
      hint={hint}
      error={error}
      control={(props) => <input aria-invalid={error ? true : undefined} {...props} {...input} />}
    />
  );
}

export function TextField({ label, hint, ...area }: Labelling & ComponentProps<"textarea">): ReactNode {
  return <Labelled label={label} hint={hint} control={(props) => <textarea {...props} {...area} />} />;
}

export function SelectField({ label, hint, ...select }: Labelling & ComponentProps<"select">): ReactNode {
  return (
    <Labelled
      label={label}
      hint={hint}
      control={(props) => (
        <div className="relative flex items-center">
          <select {...props} className="control appearance-none truncate pr-9" {...select} />
          <ChevronDown size={15} className="pointer-events-none absolute right-3 text-muted" />
        </div>
      )}
    />
  );
}

export function CheckField({ label, hint, ...input }: Labelling & ComponentProps<"input">): ReactNode {
  return (
    <label className="flex min-w-0 items-center gap-2.5 text-sm">
      <input type="checkbox" className="size-4 shrink-0 accent-accent" {...input} />
      <span className="font-medium wrap-anywhere">{label}</span>
      {hint && <span className="min-w-0 flex-1 truncate text-muted">{hint}</span>}
    </label>
  );
}

type ActionsProps = { action: { isPending: boolean; isSuccess: boolean }; label?: string; onCancel?(): void };

/** A form's usual buttons: with a way out in a dialog, and with a word that it was saved on a page. */
export function Actions({ action, label = "Save", onCancel }: ActionsProps): ReactNode {
  return (
    <>
      <Button type="submit" look="primary" busy={action.isPending}>
        {label}
      </Button>
      {onCancel ? (
        <Button look="quiet" onClick={onCancel}>
          Cancel
        </Button>
      ) : (
        <Saved when={action.isSuccess} />
      )}
    </>
  );
}

export function Saved({ when }: { when: boolean }): ReactNode {
  return <output className="text-sm text-good">{when && "Saved"}</output>;
}
