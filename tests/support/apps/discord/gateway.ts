import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { newId, type World } from "./world.ts";

type Dispatch = { t: string; d: object };
type Session = { id: string; intents: number; log: Dispatch[]; socket?: WebSocket };

const intents = { guildMessages: 1 << 9, directMessages: 1 << 12, messageContent: 1 << 15 };

/** A session outlives its socket and goes on logging events, which a resume replays. */
export class Gateway {
  readonly sessions = new Map<string, Session>();
  /** Events for whichever connection comes next. */
  readonly owed: Dispatch[] = [];
  readonly #world: World;
  readonly #server: WebSocketServer;

  constructor(world: World, server: Server) {
    this.#world = world;
    this.#server = new WebSocketServer({ server }).on("connection", (socket) => this.#greet(socket));
  }

  get url(): string {
    return this.#world.origin.replace("http", "ws");
  }

  get sockets(): WebSocket[] {
    return [...this.#server.clients];
  }

  isConnected(): boolean {
    return [...this.sessions.values()].some(({ socket }) => socket && socket.readyState === socket.OPEN);
  }

  dispatch(t: string, d: object): void {
    for (const session of this.sessions.values()) this.#tell(session, { t, d });
    if (this.#world.knobs.losesAcknowledgements && t === "MESSAGE_CREATE") this.owed.push({ t, d });
    this.#world.changed();
  }

  #tell(session: Session, event: Dispatch): void {
    const needed = "guild_id" in event.d && event.d.guild_id ? intents.guildMessages : intents.directMessages;
    if (event.t.startsWith("MESSAGE_") && !(session.intents & needed)) return;
    this.#write(session, event, session.log.push(event));
  }

  #write({ socket }: Session, event: Dispatch, s: number): void {
    if (!socket || socket.readyState !== socket.OPEN) return;
    socket.send(JSON.stringify({ op: 0, s, ...event }));
    if (event.t === "MESSAGE_CREATE" && "id" in event.d) this.#world.delivered.add(String(event.d.id));
  }

  #greet(socket: WebSocket): void {
    socket.on("error", () => {});
    socket.on("close", (code) => {
      for (const session of this.sessions.values())
        if (session.socket === socket && (code === 1000 || code === 1001)) this.sessions.delete(session.id);
      this.#world.changed();
    });
    socket.on("message", (frame) => {
      const { op, d } = JSON.parse(String(frame));
      if (op === 1) socket.send(JSON.stringify({ op: 11 }));
      else if (op !== 2 && op !== 6) this.#world.knobs.violations.push(`An unexpected gateway op ${op}`);
      else if (d.token !== this.#world.token || this.#world.isRevoked) socket.close(4004);
      else if (op === 2) this.#identify(socket, d.intents);
      else this.#resume(socket, d.session_id, d.seq);
      this.#world.changed();
    });
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 41_250 } }));
  }

  #identify(socket: WebSocket, asked: number): void {
    const world = this.#world;
    const { knobs, bot, guildId } = world;
    knobs.identifies.used++;
    if (--knobs.identifies.remaining < 0) knobs.violations.push("The identify budget was overspent");
    if (!(asked & intents.messageContent)) knobs.violations.push("Without the content intent, messages are empty");
    else if (!knobs.allowsContent) {
      socket.close(4014);
      return;
    }
    const session = { id: newId(), intents: asked, log: [], socket };
    this.sessions.set(session.id, session);
    const guilds = world.isInGuild ? [{ id: guildId, unavailable: true }] : [];
    const ready = { v: 10, user: bot, application: { id: bot.id, flags: 0 }, guilds };
    this.#tell(session, { t: "READY", d: { ...ready, session_id: session.id, resume_gateway_url: this.url } });
    if (world.isInGuild) {
      const all = [...world.channels.values()].filter(({ guild_id }) => guild_id);
      const channels = all.filter(({ parent_id }) => !parent_id).map((one) => world.channelJson(one));
      const threads = all.filter((one) => one.parent_id && world.canSee(one)).map((one) => world.channelJson(one));
      const roles = Object.values(world.roles);
      this.#tell(session, { t: "GUILD_CREATE", d: { id: guildId, name: "Acme", roles, channels, threads } });
    }
    for (const event of this.owed.splice(0)) this.#tell(session, event);
  }

  #resume(socket: WebSocket, id: string, seen: number): void {
    const session = this.sessions.get(id);
    if (!session) {
      socket.send(JSON.stringify({ op: 9, d: false }));
      return;
    }
    session.socket = socket;
    for (const [index, event] of session.log.entries()) if (index >= seen) this.#write(session, event, index + 1);
    this.#tell(session, { t: "RESUMED", d: {} });
    for (const event of this.owed.splice(0)) this.#tell(session, event);
  }
}
