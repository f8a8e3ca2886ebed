// Finds and ends what a command started, inside a container, and reads the container's limits.
import { readdirSync, readFileSync } from "node:fs";

/** Forks fail before the count stands still at the limit, and git needs a few threads for a checkpoint. */
const spareProcesses = 8;
const firstMark = 1_000_000_000;

/**
 * Bash that marks a command's whole tree. The mark is the limit on file locks, which Linux no longer enforces. Unlike a
 * parent, a process group or a variable, it is still there after a double fork, `setsid` and `env -i`.
 */
export const markTree = (tree: number): string => `ulimit -x ${firstMark + tree} 2>/dev/null`;

/** Empty when there is no such file, as for a process that ended while we looked. */
function read(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}

type Marked = { pid: number; tree: number };

function markedProcesses(): Marked[] {
  return readdirSync("/proc")
    .map(Number)
    .filter(Boolean)
    .map((pid) => ({
      pid,
      tree: Number(/^Max file locks +\S+ +(\d+)/m.exec(read(`/proc/${pid}/limits`))?.[1]) - firstMark,
    }))
    .filter(({ tree }) => tree > 0);
}

export const isTreeAlive = (tree: number): boolean => markedProcesses().some((found) => found.tree === tree);

/** Freezes the tree until no new process turns up, so that none can fork into the room that another's end leaves. */
export function killTree(tree: number): void {
  const frozen = new Set<number>();
  for (let known = -1; known < frozen.size; ) {
    known = frozen.size;
    for (const { pid } of markedProcesses().filter((found) => found.tree === tree)) {
      kill(pid, "SIGSTOP");
      frozen.add(pid);
    }
  }
  for (const pid of frozen) kill(pid);
}

export function kill(pid: number, signal: NodeJS.Signals = "SIGKILL"): void {
  try {
    process.kill(pid, signal);
  } catch {
    // There was nothing left to end.
  }
}

/** Reads a control group's file under either version's layout. */
const cgroup = (controller: string, v2: string, v1 = v2): string =>
  read(`/sys/fs/cgroup/${v2}`) || read(`/sys/fs/cgroup/${controller}/${v1}`);

export const memoryKills = (): number =>
  Number(/^oom_kill (\d+)/m.exec(cgroup("memory", "memory.events", "memory.oom_control"))?.[1] ?? 0);

export const processLimit = Number.parseInt(cgroup("pids", "pids.max"), 10) || Number.POSITIVE_INFINITY;

/** The tree with the most threads, if the container is at its limit of them. */
export function crowdingTree(): number | undefined {
  if (!(Number(cgroup("pids", "pids.current")) >= processLimit - spareProcesses)) return undefined;
  const sizes = new Map<number, number>();
  for (const { pid, tree } of markedProcesses()) {
    const threads = Number(/^Threads:\s+(\d+)/m.exec(read(`/proc/${pid}/status`))?.[1] ?? 1);
    sizes.set(tree, (sizes.get(tree) ?? 0) + threads);
  }
  return [...sizes].sort(([, a], [, b]) => b - a)[0]?.[0];
}
