const KiB = 1024;
const MiB = 1024 * KiB;
const minute = 60_000;

/** Every default limit. Past one, the answer is a quick refusal that names it. */
export const limits = {
  spend: { monthlyUsd: 100, perRequestUsd: 20 },
  modelCall: { outputTokens: 16_000 },
  containerHours: { monthly: 200 },
  sandbox: { memoryBytes: 2048 * MiB, cpus: 2, processes: 512, idleMs: 2 * minute },
  /** Sandboxes seldom peak together, so the pool counts only a share of each one's memory limit. */
  pool: { shareOfEngine: 0.75, shareCounted: 0.5, waitMs: 120 * minute },
  projectSandbox: {
    memoryMiB: { least: 256, most: 512 * 1024 },
    cpus: { least: 0.25, most: 256 },
    processes: { least: 64, most: 32_768 },
    packages: 100,
    buildMs: 30 * minute,
  },
  window: { ms: 120 * minute, steps: 1000, renewals: 3, sameFailures: 5 },
  task: { atOnce: 32, rounds: 3, idleTurns: 2, labels: 20, dependencies: 50, subtasks: 200, inBulk: 200, mentions: 3 },
  check: { timeoutMs: 30 * minute, keptBytes: 16 * KiB },
  request: { hops: 6, tasks: 50 },
  message: { textBytes: 256 * KiB, queued: 50, attachments: 20, keys: 100 },
  attachment: {
    bytes: 100 * MiB,
    nameBytes: 1024,
    readAheadBytes: 20 * MiB,
    reader: { atOnce: 2, timeoutMs: minute, memoryBytes: 768 * MiB },
    unpacked: { timesSize: 100, leastBytes: 32 * MiB, mostBytes: 512 * MiB, parts: 10_000 },
    lineBytes: 4000,
    image: { pixels: 200_000_000, sentSide: 1568, sentBytes: 1_000_000 },
  },
  roster: { agents: 100, proposedChars: 3000 },
  document: { inProject: 200, bytes: 100 * KiB, briefBytes: 8 * KiB },
  channel: { monthlyUsd: 10, rate: { messages: 30, withinMs: 10 * minute }, context: 50, overheard: 200, pending: 100 },
  delivery: { deadlineMs: 24 * 60 * minute, keptMs: 30 * 24 * 60 * minute },
  automation: {
    monthlyUsd: 10,
    ofOnePerson: 2000,
    steps: 10,
    promptChars: 16_000,
    leastGapMs: minute,
    waiting: 100,
    atOnce: 32,
    catchingUp: 4,
    failures: 3,
    keptMs: 90 * 24 * 60 * minute,
  },
  webhook: { bodyBytes: 256 * KiB, repeatMs: minute / 2 },
  room: { replies: 3 },
  card: { waitSeconds: 24 * 60 * 60 },
  memory: { items: 500, chars: 1000 },
  command: { timeoutMs: 10 * minute, longestMs: 120 * minute, modelBytes: 32 * KiB, keptBytes: 10 * MiB },
  checkpoint: { newBytes: 200 * MiB },
  file: { bytes: 10 * MiB },
  push: { browsers: 10 },
  recovery: { tries: 3 },
} as const;
