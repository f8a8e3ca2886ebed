import type { CommandNode, ScriptNode, WordNode } from "just-bash";

// Whether a command may run in a focus without asking. It is a list of what may: all else is risky.

type Rule = (args: string[]) => boolean;

const always: Rule = () => true;

/** Long options may be shortened, and short ones run together. */
const without =
  (letters: string, ...longs: string[]): Rule =>
  (args) =>
    !args.some((arg) =>
      arg.startsWith("--")
        ? arg.length > 2 && longs.some((long) => `--${long}`.startsWith(arg.split("=")[0] ?? ""))
        : arg.startsWith("-") && [...letters].some((letter) => arg.includes(letter)),
    );

const isInWorkspace = (path: string): boolean => !/^\/|(^|\/)(\.\.|\.git)(\/|$)/.test(path);

/** Paths in the workspace and, of options, only these. */
const onlyPaths =
  (...options: string[]): Rule =>
  (args) =>
    args.every((arg) => (arg.startsWith("-") ? options.includes(arg) : isInWorkspace(arg)));

const checks = /^(test|build|lint|check|typecheck)$/;
const checkOptions = ["-q", "-v", "-x", "-s", "--", "--run", "--quiet", "--silent", "--verbose", "--noEmit"];
const checkArgs = onlyPaths(...checkOptions);
const runsCheck: Rule = ([name = "", ...rest]) => checks.test(name) && checkArgs(rest);
const runsScript: Rule = (args) => runsCheck(args[0] === "run" ? args.slice(1) : args);

/** No argument of these changes anything, so theirs may be patterns. */
const readers = new Set(
  "ls cat head tail wc grep egrep fgrep echo pwd true false stat du df diff cmp cut tr nl basename dirname which ps pgrep sleep jq".split(
    " ",
  ),
);

const rules: Record<string, Rule> = {
  ...Object.fromEntries([...readers].map((name) => [name, always])),
  cd: (args) => args.length === 1 && onlyPaths()(args),
  mkdir: onlyPaths("-p"),
  touch: onlyPaths(),
  sort: without("o", "output", "compress-program"),
  uniq: (args) => args.every((arg) => /^-[cdiu]+$/.test(arg)),
  rg: without("z", "pre", "search-zip", "hostname-bin"),
  find: (args) => !args.some((arg) => /^-(delete|exec|ok|fprint|fls)/.test(arg)),
  sed: ([quiet, script = "", ...files]) => quiet === "-n" && /^\d+(,(\d+|\$))?p$/.test(script) && onlyPaths()(files),
  git: ([name = "", ...rest]) =>
    ["status", "diff", "log", "show", "blame", "ls-files"].includes(name) && without("", "output", "ext-diff")(rest),
  npm: runsScript,
  pnpm: runsScript,
  yarn: runsScript,
  go: runsCheck,
  cargo: runsCheck,
  make: (args) => args.length > 0 && args.every((arg) => checks.test(arg)),
  node: ([option = "", ...rest]) => ["--test", "--check"].includes(option) && onlyPaths()(rest),
  pytest: checkArgs,
  tsc: checkArgs,
};

type Part = WordNode["parts"][number];

/** What the shell will make of it, if that can be known without running anything. */
function textOf(parts: Part[], takesPatterns: boolean): string | undefined {
  let text = "";
  for (const part of parts) {
    const piece = pieceOf(part, takesPatterns);
    if (piece === undefined) return undefined;
    text += piece;
  }
  return text;
}

function pieceOf(part: Part, takesPatterns: boolean): string | undefined {
  if (part.type === "Literal" || part.type === "SingleQuoted" || part.type === "Escaped") return part.value;
  if (part.type === "DoubleQuoted") return textOf(part.parts, false);
  return part.type === "Glob" && takesPatterns && !/[$`]/.test(part.pattern) ? part.pattern : undefined;
}

type Redirection = CommandNode["redirections"][number];

function isHarmless({ operator, target, fdVariable }: Redirection): boolean {
  const path = target.type === "Word" && !fdVariable ? textOf(target.parts, false) : undefined;
  if (path === undefined) return false;
  if (operator === ">&") return path === "1" || path === "2";
  // Bash opens a connection for a path under /dev/tcp.
  return operator === "<" ? isInWorkspace(path) : path === "/dev/null";
}

function isSafe(command: CommandNode): boolean {
  if (command.type !== "SimpleCommand" || !command.name || command.assignments.length > 0) return false;
  const name = textOf(command.name.parts, false) ?? "";
  const args = command.args.map(({ parts }) => textOf(parts, readers.has(name)));
  const known = args.filter((arg) => arg !== undefined);
  if (!Object.hasOwn(rules, name) || known.length < args.length) return false;
  return Boolean(rules[name]?.(known)) && command.redirections.every(isHarmless);
}

const longestJudged = 2000;

/** Two parsers are likeliest to disagree on these, and few safe commands need them. */
const doubtful = /[^\t\n -~\p{L}\p{M}\p{N}]|\$['"({[]|[`#]|\\\n/u;

export async function isRiskyCommand(command: string): Promise<boolean> {
  if (command.length > longestJudged || doubtful.test(command)) return true;
  const { parse } = await import("just-bash");
  let script: ScriptNode;
  try {
    script = parse(command);
  } catch {
    return true;
  }
  return !script.statements.every(
    ({ background, deferredError, pipelines }) =>
      !background && !deferredError && pipelines.every(({ commands }) => commands.every(isSafe)),
  );
}
