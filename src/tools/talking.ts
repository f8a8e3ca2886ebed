import { z } from "zod";
import { defineCardTool, defineTool } from "../agent/tool.ts";
import { Question } from "../protocol/cards.ts";
import { modes } from "../protocol/modes.ts";

const mostSuggestions = 3;

/** Some models give the recommended option by its place in the list. */
const AskedQuestion = Question.extend({
  recommended: z.preprocess((value) => (typeof value === "number" ? String(value) : value), z.string().optional()),
});

function withRecommended({ text, options, recommended = "" }: Question): Question {
  const named = options?.find((option) => option.toLowerCase() === recommended.trim().toLowerCase());
  return {
    text,
    options: options && [...new Set(options)],
    recommended: named ?? (/^\d+$/.test(recommended) ? options?.[Number(recommended)] : undefined),
  };
}

export const askUserTool = defineCardTool({
  name: "ask_user",
  description:
    "Ask the person what only they can decide, and wait for the answer. recommended is one of the options, word for word.",
  input: z.object({ questions: z.array(AskedQuestion).min(1).max(10) }),
  seats: ["ceo", "chat", "run", "review", "delegate"],
  activity: "Asking you",
  card: async ({ questions }) => ({
    ask: { kind: "question", questions: questions.map(withRecommended) },
    text: questions.map(({ text }) => text).join("\n"),
  }),
});

export const suggestRepliesTool = defineTool({
  name: "suggest_replies",
  description: "After your reply, offer up to 3 short answers that the person can send with a tap. It ends your turn.",
  input: z.object({ replies: z.array(z.string().trim().min(1).max(200)).min(1) }),
  seats: ["ceo", "chat"],
  effect: "records",
  staysInLog: true,
  activity: "Suggesting replies",
  run: async (_, { replies }) => ({ text: "Offered.", suggestions: [...new Set(replies)].slice(0, mostSuggestions) }),
});

export const stayQuietTool = defineTool({
  name: "stay_quiet",
  description:
    "Nobody is watching this turn, and your last reply will be sent to the person. If there is nothing that they would want to be told, call this instead. It ends your turn.",
  input: z.object({}),
  seats: [],
  modes,
  effect: "records",
  staysInLog: true,
  activity: "Nothing to report",
  run: async () => ({ text: "The person was not disturbed.", isQuiet: true }),
});
