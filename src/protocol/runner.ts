/**
 * The hub speaks HTTP/2 to the runner over a sandbox's stdio. A request names an operation in its path
 * and carries its arguments in a header; the answer comes in a trailer. Bodies are raw bytes.
 */
export type RunnerOperations = {
  /**
   * The body is a git pack of what the runner lacks. The workspace becomes `commit`; ignored files stay.
   * `base` is where the branch parted from `main`. From here on the sandbox may fill `diskBytes`.
   */
  checkout: { args: { commit: string; branch: string; base: string; diskBytes?: number }; answer: Nothing };
  /** The body is the script, and its output streams back. Closing the request ends the command. `secrets` become its variables. */
  command: { args: { timeoutMs: number; secrets?: Record<string, string> }; answer: CommandEnd };
  /** The body is a script to run in the background. */
  start: { args: { name: string; timeoutMs: number; secrets?: Record<string, string> }; answer: Nothing };
  /** Streams back a background process's unread output, once it has ended, or printed `until`, or `waitMs` has passed. */
  output: { args: { name: string; waitMs: number; until?: string; stop?: boolean }; answer: ProcessState };
  /** Runs a program whose stdin is the body and whose stdout streams back. `errors` is the last of its stderr. */
  pipe: {
    args: { command: string; variables: Record<string, string>; diskBytes?: number };
    answer: { exitCode: number; errors: string };
  };
  /** Replaces the ports of the sandbox's loopback that lead to the proxy. */
  forward: { args: { targets: Forwarded[] }; answer: Nothing };
  read: { args: { path: string }; answer: Nothing };
  write: { args: { path: string }; answer: Nothing };
  /** The body is a file that a person attached; `path` is from the folder of attachments. */
  attach: { args: { path: string }; answer: Nothing };
  /** Commits the workspace on top of `parent` and streams back a pack, unless nothing changed. */
  checkpoint: { args: { parent: string; message: string }; answer: { commit: string | null } & LeftOut };
  /** Ends every process that commands left behind, closes the proxy, and removes the attachments. */
  reset: { args: Nothing; answer: Nothing };
};

/** Requests that stay open both ways and have no answer. In HTTP/2 only the hub can open one. */
export type RunnerStreams = {
  /**
   * While it is open, commands get a proxy. The runner writes a line `ID HOST:PORT` for each connection that it wants,
   * and the hub a line `ID` for each that has broken.
   */
  proxy: Nothing;
  /** The bytes of that connection, or why there is none. */
  tunnel: { id: number; refusal?: ProxyRefusal };
  /** The bytes of a connection to a port of the sandbox's own, after a "+" which says that something listens there. */
  loopback: { port: number };
};

export const targetPattern = /^[!-~]{1,260}$/;

export type ProxyRefusal = { status: number; text: string };

/** A connection to `address` and `port` in the sandbox asks the hub for `target`. */
export type Forwarded = { address: string; port: number; target: string };

export const backgroundLimits = { atOnce: 8, timeoutMs: 30 * 60_000, unreadChars: 256 * 1024 } as const;

export type ProcessState = { end: CommandEnd | null; timeoutMs: number };

type Nothing = Record<string, never>;

/** What a checkpoint does not hold, as lists for the agent to read: newly ignored paths, and files past its size limit. */
export type LeftOut = { ignored?: string; tooLarge?: string };

/** The hub adds `memoryBytes`, the limit of the sandbox that it ran in. */
export type CommandEnd = { ending: "exited" | "timed_out" | "out_of_memory"; exitCode: number; memoryBytes?: number };

/** `spent` says why the sandbox is of no more use. */
export type RunnerAnswer = { value: unknown } | { refusal: string } | { spent: string };

export const runnerField = "x-cadre";
export const encodeField = (value: unknown): string => encodeURIComponent(JSON.stringify(value));
export const decodeField = (field: unknown): unknown => JSON.parse(decodeURIComponent(String(field)));

/** HTTP/2's default window would hold bulk transfers to a crawl. */
export const runnerWindowBytes = 4 * 1024 * 1024;

/** What one stream may have waiting unread at each end. With every connection stalled, this bounds the hub's memory. */
export const streamWindowBytes = { hub: 256 * 1024, runner: 1024 * 1024 };

/** Past this many megabytes in flight Node refuses new streams, and a busy proxy can pass its default of ten. */
export const maxSessionMemory = 64;

/** Where an agent finds the project's files, whichever engine runs it. */
export const workspacePath = "/var/tmp/workspace";

/** Where an agent finds what people have attached. It lies outside the workspace, so none of it reaches git unasked. */
export const attachmentsPath = "/var/tmp/attachments";

/** Keeps git from reading the machine's configuration or running anything that a repository names. */
export const sealedGitEnvironment = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Cadre",
  GIT_AUTHOR_EMAIL: "cadre@localhost",
  GIT_COMMITTER_NAME: "Cadre",
  GIT_COMMITTER_EMAIL: "cadre@localhost",
  LC_ALL: "C",
};
