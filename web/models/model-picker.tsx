import { ChevronDown, CircleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { effortNames } from "../../src/protocol/efforts.ts";
import { modelName } from "../org/models.ts";
import { isNewThread } from "../threads/place.ts";
import { Popover } from "../ui/popover.tsx";
import { Loaded } from "../ui/states.tsx";
import { ManageModels } from "./manage-models.tsx";
import { ModelMenu } from "./model-menu.tsx";
import { useApprovedModels, useThreadModel } from "./queries.ts";

/** Names the model that will answer a thread's next message, and opens the way to change it. */
export function ModelPicker({ thread }: { thread: Conversation }): ReactNode {
  const models = useApprovedModels();
  const { chosen, auto, choose } = useThreadModel(thread);
  const [isManaging, setManaging] = useState(false);
  const origin = chosen ?? auto.data?.model;
  const answering = models.data?.find(({ model }) => model === origin);
  const isGone = Boolean(chosen && models.data && !answering);
  const name = chosen ? modelName(chosen) : "Auto";
  const effort = answering?.effort && effortNames[answering.effort];
  const said = [
    name,
    !chosen && origin && modelName(origin),
    effort && `${effort} effort`,
    isGone && "no longer offered",
  ];
  const label = `Model: ${said.filter(Boolean).join(", ")}`;

  // A new chat has its message box in the middle of the page.
  const height = isNewThread(thread.id) ? "max-h-[calc(50dvh-3rem)]" : "max-h-[min(34rem,60dvh)]";
  const trigger = {
    "aria-label": label,
    title: label,
    className: `flex h-8 min-w-14 items-center gap-1 rounded-lg px-2 text-xs hover:bg-wash ${isGone ? "text-bad" : "text-muted hover:text-ink"}`,
    children: (
      <>
        {isGone && <CircleAlert size={13} className="shrink-0" />}
        <span className="max-w-56 truncate">
          {name}
          {!chosen && origin && <span className="@max-lg:hidden"> · {modelName(origin)}</span>}
          {effort && <span className="@max-md:hidden"> · {effort}</span>}
        </span>
        <ChevronDown size={12} className="shrink-0" />
      </>
    ),
  };
  return (
    <>
      <Popover
        label="Model"
        trigger={trigger}
        className={`bottom-full left-0 mb-1.5 flex w-88 max-w-full flex-col ${height}`}
      >
        {(close) => (
          <Loaded query={models}>
            {(items) => (
              <ModelMenu
                models={items}
                auto={auto.data}
                chosen={chosen}
                error={choose.error}
                onChoose={(model) => choose.mutate(model, { onSuccess: close })}
                onManage={() => {
                  close();
                  setManaging(true);
                }}
              />
            )}
          </Loaded>
        )}
      </Popover>
      {isManaging && <ManageModels models={models.data ?? []} onClose={() => setManaging(false)} />}
    </>
  );
}
