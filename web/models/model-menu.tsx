import { Check, SlidersHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import type { ApprovedModel, AutoModel } from "../../src/protocol/picker.ts";
import { modelName } from "../org/models.ts";
import { stepFocus } from "../ui/step-focus.ts";
import { EffortRow } from "./effort-row.tsx";
import { byProvider, ModelFacts } from "./model-facts.tsx";

type Props = {
  models: ApprovedModel[];
  auto?: AutoModel;
  /** Absent for Auto. */
  chosen?: string;
  error: Error | null;
  onChoose(model: string | null): void;
  onManage(): void;
};

const row = "group flex w-full items-center gap-2 rounded-lg px-2 py-1.5 text-left text-sm hover:bg-wash";
const focusOnce = (element: HTMLElement | null): void => element?.focus();

function Row({
  isChosen,
  onChoose,
  children,
}: {
  isChosen: boolean;
  onChoose(): void;
  children: ReactNode;
}): ReactNode {
  return (
    <button
      ref={isChosen ? focusOnce : undefined}
      type="button"
      aria-pressed={isChosen}
      onClick={onChoose}
      className={`${row} -outline-offset-2`}
    >
      <Check size={14} className="invisible mt-0.75 shrink-0 self-start text-accent group-aria-pressed:visible" />
      {children}
    </button>
  );
}

/** Auto, the person's shortlist, and the effort of whichever model will answer. */
export function ModelMenu({ models, auto, chosen, error, onChoose, onManage }: Props): ReactNode {
  const answering = models.find(({ model }) => model === (chosen ?? auto?.model));
  const shown = models.filter(({ listed, model }) => listed || model === chosen);
  const problem =
    error?.message ?? (chosen && !answering && `${modelName(chosen)} is no longer offered. Pick another.`);
  return (
    <>
      {problem && (
        <p role="alert" className="border-b px-3.5 py-2 text-sm text-bad">
          {problem}
        </p>
      )}
      <div className="min-h-20 overflow-y-auto">
        <fieldset aria-label="Models" onKeyDown={(event) => stepFocus(event, "button")} className="min-w-0 p-1.5">
          <Row isChosen={!chosen} onChoose={() => onChoose(null)}>
            <span className="min-w-0 flex-1">
              <span className="flex justify-between gap-3">
                Auto <span className="truncate text-muted">{auto?.model && `now ${modelName(auto.model)}`}</span>
              </span>
              <span className="block text-xs text-muted">
                The agent's own model, or else the default (in Light, the model for small jobs if there is one).
              </span>
            </span>
          </Row>
          {byProvider(shown).map(([provider, group]) => (
            <fieldset key={provider} className="min-w-0">
              <legend className="w-full truncate px-2 pt-2 pb-0.5 text-xs font-medium text-muted">{provider}</legend>
              {group.map((model) => (
                <Row key={model.model} isChosen={model.model === chosen} onChoose={() => onChoose(model.model)}>
                  <span title={model.name} className="truncate">
                    {model.name}
                  </span>
                  <ModelFacts model={model} />
                </Row>
              ))}
            </fieldset>
          ))}
        </fieldset>
      </div>
      {answering?.scale && <EffortRow key={answering.model} model={answering} scale={answering.scale} />}
      <div className="border-t p-1.5">
        <button type="button" onClick={onManage} className={row}>
          <SlidersHorizontal size={14} className="text-muted" /> Manage models…
        </button>
      </div>
    </>
  );
}
