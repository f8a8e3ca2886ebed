import type { Entry } from "../protocol/chat.ts";
import type { LiveFrame } from "../protocol/events.ts";
import { liveOutputChars, replacesLiveText } from "../protocol/live.ts";

/** What one running turn shows before it is stored. Deltas are never rows. */
export class Stage {
  readonly turnId: string;
  text = "";
  thinking = "";
  /** Whether `text` holds words that a crash would lose. */
  unsaved = false;
  /** It has neither said nor done anything yet. */
  isBlank = true;
  readonly #conversationId: string;
  readonly #send: (frame: LiveFrame) => void;
  readonly #outputs = new Map<string, string>();
  #activity: string | undefined;
  #stopping: true | undefined;
  #agent: string | undefined;

  constructor(conversationId: string, turnId: string, send: (frame: LiveFrame) => void) {
    this.#conversationId = conversationId;
    this.turnId = turnId;
    this.#send = send;
  }

  say(text: string): void {
    this.doing("");
    this.isBlank = false;
    this.text += text;
    this.unsaved = true;
    this.#send(this.#words("delta", text));
  }

  think(text: string): void {
    this.doing("Thinking");
    this.thinking += text;
    this.#send(this.#words("thinking", text));
  }

  print(callId: string, text: string): void {
    this.#outputs.set(callId, ((this.#outputs.get(callId) ?? "") + text).slice(-liveOutputChars));
    this.#send(this.#output(callId, text.slice(-liveOutputChars)));
  }

  /** Plain words for what the agent is doing, or "" for nothing in particular. */
  doing(activity: string): void {
    if (activity === (this.#activity ?? "")) return;
    this.#activity = activity || undefined;
    this.#send(this.#turn());
  }

  /** Says whose turn it is, where that is not plain. */
  introduce(agent: string): void {
    this.#agent = agent;
    this.#send(this.#turn());
  }

  /** Shows at once that the turn has been told to end, however long it then takes to let go. */
  halt(): void {
    this.#stopping = true;
    this.#send(this.#turn());
  }

  /** The frames that bring a late joiner to this point. */
  snapshot(): LiveFrame[] {
    return [
      this.#turn(),
      ...(this.thinking ? [this.#words("thinking", this.thinking)] : []),
      ...(this.text ? [this.#words("delta", this.text)] : []),
      ...[...this.#outputs].map(([callId, text]) => this.#output(callId, text)),
    ];
  }

  /** Drops what an entry has now made lasting. */
  stored(entry: Entry): void {
    if (entry.tool?.phase === "result") this.#outputs.delete(entry.tool.id);
    if (entry.status || entry.tool) this.isBlank = false;
    if (replacesLiveText(entry)) this.clear();
  }

  clear(): void {
    this.text = "";
    this.thinking = "";
    this.unsaved = false;
  }

  #turn(): LiveFrame {
    return {
      type: "turn",
      conversationId: this.#conversationId,
      turn: {
        id: this.turnId,
        status: "running",
        activity: this.#activity,
        stopping: this.#stopping,
        agent: this.#agent,
      },
    };
  }

  #words(type: "delta" | "thinking", text: string): LiveFrame {
    return { type, conversationId: this.#conversationId, turnId: this.turnId, text };
  }

  #output(callId: string, text: string): LiveFrame {
    return { type: "output", conversationId: this.#conversationId, turnId: this.turnId, callId, text };
  }
}
