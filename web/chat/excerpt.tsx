import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import { api } from "../api/client.ts";
import { Button } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { RowView } from "./log.tsx";
import { toRows } from "./rows.ts";

const step = 20;
/** The most that the hub lists at once. */
const mostEntries = 500;

const bringIntoView = (element: HTMLElement | null): void => element?.scrollIntoView({ block: "center" });

/** The part of a log around one entry, however far back that lies. */
export function Excerpt({ conversationId, seq }: { conversationId: string; seq: number }): ReactNode {
  const [{ first, last }, setRange] = useState({ first: Math.max(1, seq - step), last: seq + step });
  const path = `/conversations/${conversationId}/entries?after=${first - 1}&limit=${last - first + 1}`;
  const entries = useQuery({
    queryKey: [path],
    meta: { resources: ["conversation"] },
    queryFn: () => api<List<Entry>>("GET", path),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const canGrow = last - first + step < mostEntries;
  return (
    <div className="min-h-0 flex-1 overflow-y-auto contain-strict">
      <Loaded query={entries}>
        {({ items }) => (
          <section
            aria-label="Around the message found"
            className="mx-auto flex max-w-3xl flex-col gap-2.5 px-4 pt-3 pb-14"
          >
            {canGrow && first > 1 && (
              <Button
                look="quiet"
                className="self-center"
                onClick={() => setRange({ first: Math.max(1, first - step), last })}
              >
                Show earlier
              </Button>
            )}
            {toRows(items).map((row) =>
              row.entry.seq === seq && !row.items ? (
                <div
                  key={row.id}
                  ref={bringIntoView}
                  aria-current="location"
                  className="-mx-2 flex flex-col gap-2.5 rounded-xl bg-accent/6 px-2 pb-3 ring-1 ring-accent/30"
                >
                  <RowView row={row} />
                </div>
              ) : (
                <RowView key={row.id} row={row} />
              ),
            )}
            {canGrow && items.at(-1)?.seq === last && (
              <Button look="quiet" className="self-center" onClick={() => setRange({ first, last: last + step })}>
                Show later
              </Button>
            )}
          </section>
        )}
      </Loaded>
    </div>
  );
}
