import { spotlight } from "../chat/spotlight.ts";
import { showInDock } from "./dock-state.ts";

/** Notifications and search hits lead to `?chat=ID`, with `&at=SEQ` for one message of it. */
export function followChatLink(params: URLSearchParams): void {
  const [id, seq] = [params.get("chat"), Number(params.get("at"))];
  if (!id) return;
  spotlight.set(seq > 0 ? { conversationId: id, seq } : null);
  showInDock({ id });
}
