import { z } from "zod";
import { defineTool } from "../agent/tool.ts";
import { CadreError } from "../protocol/errors.ts";
import { actingModes, threadLimits } from "../protocol/modes.ts";
import { Plan, Todo } from "../protocol/threads.ts";
import { planAsMarkdown } from "../threads/plans.ts";

export const presentPlanTool = defineTool({
  name: "present_plan",
  description: "Show the person your plan, to implement, edit, file as tasks or dismiss. It ends your turn.",
  input: Plan.partial({ assumptions: true }),
  seats: [],
  modes: ["plan"],
  effect: "records",
  staysInLog: true,
  activity: "Writing the plan",
  async run(_, { assumptions = [], ...rest }) {
    const plan = { ...rest, assumptions };
    return { text: "Shown to the person.", reply: { text: planAsMarkdown(plan), plan } };
  },
});

export const updateTodosTool = defineTool({
  name: "update_todos",
  description:
    "Keep the to-do list that the person watches. Send all of it each time. note says how you checked a done item, or why you dropped one.",
  input: z.object({ todos: z.array(Todo).max(threadLimits.todos) }),
  seats: [],
  modes: actingModes,
  effect: "records",
  staysInLog: true,
  activity: "Updating the to-do list",
  async run({ mode }, { todos }) {
    const unchecked = todos.find(({ status, note }) => status === "done" && !note?.trim());
    if (mode === "deep" && unchecked)
      throw new CadreError("invalid", `Check “${unchecked.text}” before you mark it done, and say how in its note.`);
    const done = todos.filter(({ status }) => status === "done").length;
    return { text: `${done} of ${todos.length} done.`, todos };
  },
});
