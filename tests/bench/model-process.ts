// The scripted model in a process of its own, so that its work is not timed as the client's.
import { callsTool, forever, says } from "../support/model/replies.ts";
import { ScriptedModel } from "../support/model/server.ts";
import { now } from "./stats.ts";

const model = await ScriptedModel.start();
model.key = null;
model.keepsRequests = false;
const fiftyDeltas = says(Array.from({ length: 50 }, (_, index) => `word${index} `));
const section = (index) =>
  `## Section ${index}\n\n${"Some **bold** words, and `code` among them. ".repeat(6)}\n\n- one\n- two\n\n\`\`\`js\nconst total = ${index};\n\`\`\`\n\n`;
const atLength = says(
  Array.from({ length: 400 }, (_, index) => section(index))
    .join("")
    .match(/.{1,24}/gs),
  { paceMs: 5 },
);
model.summarises = says(["Never", " done"], { holdUntil: forever });
let repliedAt = 0;

const runs = (command) => () => callsTool("run_command", { command });
/** A task's title is one of these, with how many times to do it. */
const jobs = {
  steps: runs("true"),
  print: runs("echo running"),
  wait: runs("sleep 500"),
  sleep: runs("sleep 5; echo $RANDOM > file-$RANDOM$RANDOM"),
  edit: () => callsTool("write_file", { path: "d7/f7.txt", content: `${now()}` }),
  fill: runs(
    "for d in $(seq 400); do mkdir d$d; for f in $(seq 50); do printf 'line %s\\n' $d-$f-{1..40} > d$d/f$f.txt; done; done",
  ),
  // The median in milliseconds, once the index is fresh.
  status: runs(
    "sleep 1; git status >/dev/null; for i in $(seq 11); do a=$(date +%s%N); git status >/dev/null; echo $(( ($(date +%s%N) - a) / 1000 ))e-3; done | sort -n | sed -n 6p",
  ),
};

model.otherwise = ({ tools, messages, heard }) => {
  if (heard.endsWith("Write at length")) return atLength;
  if (!tools.includes("finish_task")) return fiftyDeltas;
  const done = messages.filter(({ role }) => role === "assistant").length;
  const [, key, job, times = 1] = /(\w+-\d+): (\w+) ?(\d+)?/.exec(messages[0].text);
  if (done === 0) process.send({ began: key, at: Date.now() });
  // The first step also starts the sandbox.
  if (done > 1) process.send({ stepMs: now() - repliedAt });
  repliedAt = now();
  return done < Number(times) ? jobs[job]() : callsTool("finish_task", { summary: "Done." });
};
process.send(model.provider("openai-compatible", { price: { input: 0.01, output: 0.01 } }));
process.once("disconnect", () => process.exit());
