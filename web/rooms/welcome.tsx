import type { ReactNode } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { isCeoStream } from "../api/conversations.ts";
import { useAgentsOf } from "../api/queries.ts";
import { Chip } from "../ui/chip.tsx";
import { Monogram } from "../ui/monogram.tsx";
import { ProjectStarters, Starters } from "./starters.tsx";

const starters = [
  "Set up a project for my bakery's website and build the home page",
  "Write a one-page launch plan for a new product",
  "What can you and your team do for me?",
];

/** What an empty conversation shows. `onPick` fills the composer and waits. */
export function Welcome({
  conversation,
  onPick,
}: {
  conversation: Conversation;
  onPick(text: string): void;
}): ReactNode {
  const agents = useAgentsOf(conversation);
  const { kind, title, closed, project } = conversation;
  if (closed || (kind !== "room" && kind !== "stream"))
    return <p className="m-auto text-sm text-muted">Nothing has been said here.</p>;
  if (kind === "room") {
    return (
      <Intro
        title={title}
        about="Mention whoever should reply, up to three at a time. After that, the last to speak carries on."
      >
        <div className="mt-3 flex flex-wrap justify-center gap-1.5">
          {agents.map(({ handle }) => (
            <Chip key={handle} onClick={() => onPick(`@${handle} `)}>
              @{handle}
            </Chip>
          ))}
        </div>
        {agents[0] && (
          <ProjectStarters projectKey={project} onPick={(text) => onPick(`@${agents[0]?.handle} ${text}`)} />
        )}
      </Intro>
    );
  }
  if (!isCeoStream(conversation)) {
    return (
      <Intro
        mark={title}
        title={title}
        about={`${agents[0] ? `${agents[0].summary}. ` : ""}Talk things through here; real work becomes a task. Only you can read this.`}
      >
        <ProjectStarters projectKey={project} onPick={onPick} />
      </Intro>
    );
  }
  return (
    <Intro
      mark="CEO"
      title="What shall we get done?"
      about="Tell the CEO what you want. It sets up a project with a team, and reports back here when the work is done."
    >
      <Starters starters={starters.map((text) => ({ text }))} onPick={onPick} />
    </Intro>
  );
}

function Intro({
  mark,
  title,
  about,
  children,
}: {
  mark?: string;
  title: string;
  about: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="m-auto flex w-full max-w-lg flex-col items-center gap-2 py-8 text-center">
      {mark && <Monogram name={mark} size="large" />}
      <h1 className="mt-3 text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
      <p className="text-balance text-muted">{about}</p>
      {children}
    </div>
  );
}
