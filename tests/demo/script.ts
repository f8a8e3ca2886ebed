import { callsTool, callsTools, type Reply, says } from "../support/model/replies.ts";
import type { ModelRequest } from "../support/model/wire.ts";

const page = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>The Bakery</title>
    <link rel="stylesheet" href="style.css" />
  </head>
  <body>
    <header>
      <h1>Bread, baked before dawn</h1>
      <p>Sourdough, rye and pastries, fresh every morning.</p>
    </header>
    <main>
      <h2>Today's bakes</h2>
      <ul>
        <li>Country sourdough</li>
        <li>Seeded rye</li>
        <li>Butter croissant</li>
      </ul>
      <h2>Visit us</h2>
      <p>[Your address and opening hours]</p>
    </main>
  </body>
</html>
`;

const style = `body {
  max-width: 40rem;
  margin: 4rem auto;
  padding: 0 1.5rem;
  font: 1.125rem/1.6 Georgia, serif;
  color: #3b2a1a;
  background: #fdf8f0;
}

h1 {
  font-size: clamp(2rem, 7vw, 3.25rem);
  line-height: 1.1;
}
`;

const brief = `Build the home page for a neighbourhood bakery, as plain HTML and CSS.

- A warm headline, today's bakes, and how to visit
- It must read well on a phone
- Mark the address and hours as stand-ins; we do not have them yet`;

const ceoSteps = [
  callsTool(
    "create_project",
    { name: "Bakery website", key: "WEB" },
    { text: "Good. I'll set up a project and put the Designer on the home page." },
  ),
  callsTool("create_task", { project: "WEB", title: "Build the home page", description: brief, assignee: "designer" }),
  says(
    "**Bakery website** is set up and the Designer has started. The result will arrive here. Meanwhile, send me your address and opening hours, and we'll put them in.",
  ),
];

const runSteps = [
  callsTool("search_files", {}, { text: "I'll see what is here first." }),
  callsTools(
    ["write_file", { path: "index.html", content: page }],
    ["write_file", { path: "style.css", content: style }],
  ),
  callsTool("run_command", { command: "for file in index.html style.css; do wc -l $file; sleep 0.6; done" }),
  callsTool("finish_task", {
    summary:
      "The home page is ready in `index.html`: a headline, today's bakes and a section on visiting, laid out for phones too. The address and hours are marked as stand-ins.",
  }),
];

export const bakeryReview = callsTool("review_task", {
  verdict: "approve",
  comment: "It has the headline, the bakes and how to visit, and the stand-ins are marked.",
});

const afterTheStory = says(
  "I am a scripted model, and the bakery is the one story I know. Look around the board, the task's log and the files; then run `npm start` and add a real model to ask for anything else.",
);

/** The story that the README tells, whatever is typed first. Each conversation's steps so far say what comes next. */
export function bakeryStory({ tools, messages }: ModelRequest): Reply {
  const done = messages.filter(({ role }) => role === "assistant").length;
  return tools.includes("finish_task")
    ? runSteps[Math.min(done, runSteps.length - 1)]
    : (ceoSteps[done] ?? afterTheStory);
}
