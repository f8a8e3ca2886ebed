/**
 * The hub speaks HTTP/2 to the runner over a sandbox's stdio. A request names an operation in its path
 * and carries its arguments in a header; the answer comes in a trailer. Bodies are raw bytes.
 */
export type RunnerOperations = {
  /**
   * The body is a git pack of what the runner lacks. The workspace becomes `commit`; ignored files stay.
   * `base` is where the branch parted from `main`.
   */
  checkout: { args: { commit: string; branch: string; base: string }; answer: Nothing };
  /** The body is the script, and its output streams back. Closing the request ends the command. */
  command: { args: { timeoutMs: number }; answer: CommandEnd };
  read: { args: { path: string }; answer: Nothing };
  write: { args: { path: string }; answer: Nothing };
  /** The body is a file that a person attached; `path` is from the folder of attachments. */
  attach: { args: { path: string }; answer: Nothing };
  /** Commits the workspace on top of `parent` and streams back a pack, unless nothing changed. */
  checkpoint: { args: { parent: string; message: string }; answer: { commit: string | null } & LeftOut };
  /** Ends every process that commands left behind, and removes the attachments. */
  reset: { args: Nothing; answer: Nothing };
};

type Nothing = Record<string, never>;

/** What a checkpoint does not hold, as lists for the agent to read: newly ignored paths, and files past its size limit. */
export type LeftOut = { ignored?: string; tooLarge?: string };

export type CommandEnd = { ending: "exited" | "timed_out" | "out_of_memory"; exitCode: number };

export type RunnerAnswer = { value: unknown } | { refusal: string };

export const runnerField = "x-cadre";
export const encodeField = (value: unknown): string => encodeURIComponent(JSON.stringify(value));
export const decodeField = (field: unknown): unknown => JSON.parse(decodeURIComponent(String(field)));

/** HTTP/2's default window would hold bulk transfers to a crawl. */
export const runnerWindowBytes = 4 * 1024 * 1024;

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
