import type { ReactNode } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { FilesButton } from "../files/open-panes.tsx";
import { ModelPicker } from "../models/model-picker.tsx";
import { ChangesSummary } from "../review/changes-summary.tsx";
import { ThreadServices } from "../services/thread-services.tsx";

type Props = { thread: Conversation };

/** Above the composer of a thread that has begun. */
export function Strip({ thread }: Props): ReactNode {
  return <ChangesSummary thread={thread} />;
}

/** Inside the composer, after the paperclip: the services, the model, then the mode. The thread may be new (`isNewThread`). */
export function Controls({ thread }: Props): ReactNode {
  return (
    <>
      {thread.kind === "thread" && <ThreadServices thread={thread} />}
      <ModelPicker thread={thread} />
    </>
  );
}

/** At the right of the header of a thread that has begun: the buttons that open its pane. */
export function PaneButtons({ thread }: Props): ReactNode {
  return <FilesButton thread={thread} />;
}
