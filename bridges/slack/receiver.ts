import type { App, Receiver } from "@slack/bolt";
import { SocketModeClient } from "@slack/socket-mode";
import { BridgeFailure, type Credentials } from "../../src/protocol/bridge.ts";
import { clientOptions, silent } from "./api.ts";
import { toFailure } from "./failures.ts";
import type { Intake } from "./intake.ts";

type Envelope = {
  type: string;
  retry_num?: number;
  body: { channel_id?: string; event?: { type?: string; channel?: string } };
  ack(response?: unknown): Promise<void>;
};

const helloDeadlineMs = 20_000;
/** Slack shows the presser an error after three seconds. */
const pressDeadlineMs = 2500;

class Socket extends SocketModeClient {
  /** The SDK drops this promise, so a frame that it cannot take would end the process. It also hides what two frames say. */
  protected override async onWebSocketMessage(
    ...frame: Parameters<SocketModeClient["onWebSocketMessage"]>
  ): Promise<void> {
    try {
      const { type, num_connections, reason } = JSON.parse(String(frame[0]));
      if (type === "hello") this.emit("greeted", num_connections ?? 1);
      if (reason === "link_disabled") this.emit("disabled");
      await super.onWebSocketMessage(...frame);
    } catch {
      // There is no envelope to acknowledge.
    }
  }
}

/** Bolt's own receiver acknowledges an event before any listener runs. This one does so after they have stored it. */
export class StoringReceiver implements Receiver {
  readonly #credentials: Credentials;
  readonly #intake: Intake;
  #app?: App;
  #end?: () => void;

  constructor(credentials: Credentials, intake: Intake) {
    this.#credentials = credentials;
    this.#intake = intake;
  }

  init(app: App): void {
    this.#app = app;
  }

  /** Holds one connection, and settles when it is over. `onHello` runs before any event, with the app's number of sockets. */
  async start(onHello: (connections: number) => void): Promise<void> {
    const socket = new Socket({
      appToken: this.#credentials.appToken ?? "",
      // The SDK's own reconnecting gives up with an unhandled rejection.
      autoReconnectEnabled: false,
      logger: silent,
      clientOptions: clientOptions(this.#credentials, 15_000),
    });
    let deadline: NodeJS.Timeout | undefined;
    try {
      await new Promise<void>((resolve, reject) => {
        this.#end = resolve;
        deadline = setTimeout(reject, helloDeadlineMs);
        socket.once("greeted", (connections: number) => {
          clearTimeout(deadline);
          onHello(connections);
        });
        socket.on("disabled", () =>
          reject(new BridgeFailure("account", "Socket Mode is off. Turn it on in the Slack app's settings.")),
        );
        socket.on("disconnected", resolve);
        // What is not acknowledged, Slack delivers again.
        socket.on("slack_event", (envelope: Envelope) => this.#take(envelope).catch(() => {}));
        socket.start().catch(reject);
      });
    } catch (error) {
      throw toFailure(error, "app-level token");
    } finally {
      clearTimeout(deadline);
      socket.off("slack_event");
      socket.off("greeted");
      socket.disconnect().catch(() => {});
    }
  }

  async stop(): Promise<void> {
    this.#end?.();
  }

  async #take({ type, body, ack, retry_num: retryNum }: Envelope): Promise<void> {
    let response: unknown;
    const process = async (): Promise<void> =>
      this.#app?.processEvent({
        body,
        retryNum,
        ack: async (given) => {
          response = given;
        },
      });
    const chatId = body.event?.channel ?? body.channel_id;
    if (type === "interactive") {
      let deadline: NodeJS.Timeout | undefined;
      const late = new Promise((resolve) => {
        deadline = setTimeout(resolve, pressDeadlineMs);
      });
      await Promise.race([process(), late]).finally(() => clearTimeout(deadline));
    } else await (chatId ? this.#intake.inTurn(chatId, process) : process());
    await ack(response);
    // Connecting again finds out whether it was this bot's token.
    if (/^(tokens_revoked|app_uninstalled)$/.test(body.event?.type ?? "")) await this.stop();
  }
}
