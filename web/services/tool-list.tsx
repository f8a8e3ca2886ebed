import { type ReactNode, useState } from "react";
import type { ServiceDetails, ToolRule } from "../../src/protocol/services.ts";
import { spelt } from "../../src/protocol/spelt.ts";
import { Section } from "../settings/section.tsx";
import { Callout } from "../ui/callout.tsx";
import { SmallSelect } from "../ui/small-select.tsx";
import { Tag } from "../ui/tag.tsx";
import { useChange } from "./queries.ts";

const choices = [
  { value: "ask", name: "Ask first" },
  { value: "allow", name: "Allow" },
  { value: "off", name: "Off" },
];

const mostShown = 50;

export function ToolList({ service }: { service: ServiceDetails }): ReactNode {
  const { id, tools, leftOut, changes, isMine } = service;
  const change = useChange(id);
  const [typed, setTyped] = useState("");
  const wanted = typed.trim().toLowerCase();
  const found = tools.filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(wanted));
  return (
    <Section title="Tools" about="Those that the service marks read-only run without asking, and in Ask mode too.">
      <div className="flex items-center justify-between gap-3 text-sm font-medium">
        Tools that change things
        <SmallSelect
          label="Tools that change things"
          value={changes}
          choices={choices}
          disabled={!isMine}
          onChange={(rule) => change.mutate({ changes: rule as ToolRule })}
        />
      </div>
      {change.error && <Callout tone="bad">{change.error.message}</Callout>}
      {tools.length > 10 && (
        <input
          type="search"
          aria-label="Find a tool"
          placeholder="Find a tool"
          className="control"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      )}
      {found.length > 0 ? (
        <ul className="divide-y rounded-lg border">
          {found.slice(0, mostShown).map(({ name, description, isReadOnly, rule }) => (
            <li key={name} className="flex items-center gap-3 px-3 py-2 *:last:shrink-0">
              <div className="min-w-0 flex-1">
                <p className="flex flex-wrap items-center gap-x-2 text-sm font-medium wrap-anywhere">
                  {name} {isReadOnly && <Tag name="Read-only" />}
                </p>
                <p className="line-clamp-2 text-xs text-muted wrap-anywhere" title={description}>
                  {description}
                </p>
              </div>
              <SmallSelect
                quiet
                label={`Rule for ${name}`}
                value={rule}
                choices={choices}
                disabled={!isMine}
                onChange={(picked) =>
                  change.mutate({
                    // One that is set back to what it would have anyway follows the service again.
                    rules: [{ tool: name, rule: !isReadOnly && picked === changes ? null : (picked as ToolRule) }],
                  })
                }
              />
            </li>
          ))}
        </ul>
      ) : (
        <p className="text-sm text-muted">{tools.length > 0 ? "No tool matches that." : "It lists no tools."}</p>
      )}
      {found.length > mostShown && (
        <p className="text-sm text-muted">{found.length - mostShown} more are not shown. Search to find one.</p>
      )}
      {leftOut.length > 0 && (
        <Callout tone="warn">
          {leftOut.slice(0, 10).map(({ name, why }) => (
            <p key={name}>
              <strong className="font-medium">{spelt(name)}</strong> is left out. {why}
            </p>
          ))}
          {leftOut.length > 10 && <p>So are {leftOut.length - 10} more.</p>}
        </Callout>
      )}
    </Section>
  );
}
