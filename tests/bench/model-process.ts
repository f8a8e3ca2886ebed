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

// A task's title says what its run does: "steps N" runs N commands that change nothing, and "print" runs one that prints.
model.otherwise = ({ tools, messages, heard }) => {
  if (heard.endsWith("Write at length")) return atLength;
  if (!tools.includes("finish_task")) return fiftyDeltas;
  const done = messages.filter(({ role }) => role === "assistant").length;
  const steps = Number(/steps (\d+)/.exec(messages[0].text)?.[1] ?? 1);
  // The first step also starts the sandbox.
  if (done > 1) process.send({ stepMs: now() - repliedAt });
  repliedAt = now();
  return done < steps
    ? callsTool("run_command", { command: steps > 1 ? "true" : "echo running" })
    : callsTool("finish_task", { summary: "Done." });
};
process.send(model.provider("openai-compatible", { price: { input: 0.01, output: 0.01 } }));
process.once("disconnect", () => process.exit());
