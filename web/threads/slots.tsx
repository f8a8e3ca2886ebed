import type { ReactNode } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { ModelPicker } from "../models/model-picker.tsx";

type Props = { thread: Conversation };

/** Above the composer of a thread that has begun. */
export function Strip(_: Props): ReactNode {
  return null;
}

/** Inside the composer, after the paperclip: the model, then the mode. The thread may be new (`isNewThread`). */
export function Controls({ thread }: Props): ReactNode {
  return <ModelPicker thread={thread} />;
}

/** At the right of the header of a thread that has begun: the buttons that open its pane. */
export function PaneButtons(_: Props): ReactNode {
  return null;
}
