// The reader's process. A thread does the parsing, so that this one is always free to watch its memory and the hub.
import { writeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { limits } from "../../protocol/limits.ts";
import { mebibytes, type Reading } from "../reading.ts";

const { memoryBytes } = limits.attachment.reader;
const tooHungry: Reading = {
  kind: "unreadable",
  reason: `it unpacks to more than the ${mebibytes(memoryBytes)} of memory that reading a file may take. Split it into smaller files.`,
};

/** `process.exit` would wait for native code to return. */
function end(): void {
  process.kill(process.pid, "SIGKILL");
}

function answer(reading: Reading): void {
  writeSync(1, JSON.stringify(reading));
  end();
}

process.stdin.on("close", end).resume();
setInterval(() => process.memoryUsage.rss() > memoryBytes && answer(tooHungry), 20);

// What libraries print is dropped: it may quote the file, and stdout is for the answer.
const worker = new Worker(new URL("./worker.js", import.meta.url), {
  workerData: JSON.parse(process.argv[2] ?? ""),
  stdout: true,
  stderr: true,
});
worker.stdout.resume();
worker.stderr.resume();
worker.on("message", answer);
worker.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "ERR_WORKER_OUT_OF_MEMORY") answer(tooHungry);
  writeSync(2, String(error.stack));
});
worker.on("exit", end);
