import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import type { Question } from "../../src/protocol/cards.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { InlineKeyWarning } from "../composer/key-warning.tsx";
import { Button } from "../ui/button.tsx";
import { Form } from "../ui/form.tsx";
import { useStoredJson } from "../ui/use-stored.ts";
import type { CardProps } from "./card-props.ts";

/** An option, or the person's own words. */
type Given = { option?: string; own?: string };

const wordsOf = ({ option, own }: Given = {}): string | null => option ?? (own?.trim() || null);

const letterOf = (index: number): string => String.fromCharCode(65 + index);

export function QuestionCard({ card: { id, questions }, outcome, answer, canWrite }: CardProps<"question">): ReactNode {
  // Answers so far are a draft like any other, and survive a reload.
  const [{ at, given } = { at: 0, given: [] }, store] = useStoredJson<{ at: number; given: Given[] }>(
    `answers:${useSurroundings().id}:${id}`,
  );
  const [isReopened, setReopened] = useState(false);
  const question = questions[at];
  if (!question || !canWrite || outcome?.answers) return <Record questions={questions} answers={outcome?.answers} />;
  // One that the talk has moved past stays out of the way until it is wanted.
  if (outcome && outcome.outcome !== "expired" && !isReopened) {
    return (
      <>
        <Record questions={questions} />
        <button type="button" className="link w-fit text-xs" onClick={() => setReopened(true)}>
          Answer it now
        </button>
      </>
    );
  }

  const isLast = at === questions.length - 1;
  const withAnswer = (one: Given): Given[] => questions.map((_, index) => (index === at ? one : (given[index] ?? {})));
  const keep = (place: number, all: Given[]): void => store({ at: place, given: all });
  function moveOn(all: Given[]): void {
    if (isLast) answer.mutate({ answers: all.map(wordsOf) }, { onSuccess: () => store(undefined) });
    else keep(at + 1, all);
  }
  const current = given[at] ?? {};
  const busy = answer.isPending || answer.isSuccess;

  return (
    <Form
      onSubmit={() => wordsOf(current) && moveOn(withAnswer(current))}
      actions={
        <>
          <Button type="submit" look="primary" disabled={!wordsOf(current)} busy={busy}>
            {isLast ? "Send" : "Next"}
          </Button>
          <Button look="quiet" disabled={busy} title="Leave it to the agent" onClick={() => moveOn(withAnswer({}))}>
            Skip
          </Button>
          {at > 0 && (
            <Button look="quiet" onClick={() => keep(at - 1, given)}>
              Back
            </Button>
          )}
          {questions.length > 1 && (
            <span className="ml-auto text-xs text-muted">
              {at + 1} of {questions.length}
            </span>
          )}
        </>
      }
    >
      <Choices
        key={at}
        question={question}
        given={current}
        takesFocus={at > 0}
        onChange={(one) => keep(at, withAnswer(one))}
      />
      <InlineKeyWarning text={current.own ?? ""} />
      {outcome && <p className="text-muted">The agent has stopped waiting. Your answer picks the work up again.</p>}
    </Form>
  );
}

type ChoicesProps = { question: Question; given: Given; takesFocus: boolean; onChange(given: Given): void };

const row =
  "flex items-center gap-2.5 rounded-lg border px-2.5 py-1.5 has-focus-visible:outline-2 has-focus-visible:outline-accent";
const letter = "grid size-5 shrink-0 place-items-center rounded-md bg-wash text-xs font-semibold text-muted";

function Choices({
  question: { text, options = [], recommended },
  given,
  takesFocus,
  onChange,
}: ChoicesProps): ReactNode {
  const name = useId();
  const [focusOnce] = useState(() => (fieldset: HTMLElement | null) => {
    if (takesFocus) fieldset?.querySelector("input")?.focus({ preventScroll: true });
  });
  function pickByLetter({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): void {
    const option = options.find((_, index) => letterOf(index) === key.toUpperCase());
    if (option && (target as HTMLInputElement).type === "radio" && !(ctrlKey || metaKey || altKey))
      onChange({ ...given, option });
  }
  return (
    <fieldset ref={focusOnce} onKeyDown={pickByLetter} className="flex min-w-0 flex-col gap-1.5">
      <legend className="mb-2.5 text-base font-medium whitespace-pre-wrap wrap-anywhere">{text}</legend>
      {options.map((option, index) => (
        <label
          key={option}
          className={`${row} relative hover:bg-wash has-checked:border-accent has-checked:bg-accent/6`}
        >
          <input
            type="radio"
            name={name}
            checked={given.option === option}
            onChange={() => onChange({ ...given, option })}
            className="peer absolute inset-0 size-full cursor-pointer opacity-0"
          />
          <span className={`${letter} peer-checked:bg-accent peer-checked:text-on-accent`}>{letterOf(index)}</span>
          <span className="min-w-0 flex-1 wrap-anywhere">{option}</span>
          {option === recommended && <span className="shrink-0 text-xs font-medium text-accent">Recommended</span>}
        </label>
      ))}
      <label className={`${row} ${given.own && !given.option ? "border-accent" : ""}`}>
        {options.length > 0 && (
          <span aria-hidden className={letter}>
            …
          </span>
        )}
        <input
          aria-label={options.length > 0 ? "Something else" : "Your answer"}
          placeholder={options.length > 0 ? "Something else" : "Your answer"}
          maxLength={8000}
          autoComplete="off"
          value={given.own ?? ""}
          onChange={({ target }) => onChange({ own: target.value })}
          className={`min-w-0 flex-1 outline-none placeholder:text-muted ${given.option ? "text-muted line-through" : ""}`}
        />
      </label>
    </fieldset>
  );
}

function Record({ questions, answers }: { questions: Question[]; answers?: (string | null)[] }): ReactNode {
  return (
    <dl className="flex flex-col gap-2 wrap-anywhere">
      {questions.map(({ text }, index) => (
        <div key={String(index)}>
          <dt className="text-muted">{text}</dt>
          <dd className={answers?.[index] ? "font-medium" : "text-muted italic"}>
            {answers ? (answers[index] ?? "Skipped") : "Not answered"}
          </dd>
        </div>
      ))}
    </dl>
  );
}
