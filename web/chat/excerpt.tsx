import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import { api } from "../api/client.ts";
import { Button } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { fetchBefore } from "./conversation-store.ts";
import { RowView } from "./log.tsx";
import { toRows } from "./rows.ts";

const step = 20;
/** The most that the hub lists at once. */
const mostEntries = 500;

const bringIntoView = (element: HTMLElement | null): void => element?.scrollIntoView({ block: "center" });

/** The part of a log around one entry, however far back that lies. */
export function Excerpt({ conversationId, seq }: { conversationId: string; seq: number }): ReactNode {
  const [reach, setReach] = useState({ before: step, after: step });
  const entries = useQuery({
    queryKey: ["excerpt", conversationId, seq, reach],
    meta: { resources: ["conversation", "files"] },
    async queryFn() {
      const [{ items, earlier }, rest] = await Promise.all([
        fetchBefore(conversationId, seq, reach.before),
        api<List<Entry>>("GET", `/conversations/${conversationId}/entries?after=${seq - 1}&limit=${reach.after + 2}`),
      ]);
      return {
        items: [...items, ...rest.items.slice(0, reach.after + 1)],
        earlier,
        later: rest.items[reach.after + 1],
      };
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const canGrow = reach.before + reach.after + step < mostEntries;
  return (
    <div className="min-h-0 flex-1 overflow-y-auto contain-strict">
      <Loaded query={entries}>
        {({ items, earlier, later }) => (
          <section
            aria-label="Around the message found"
            className="mx-auto flex max-w-3xl flex-col gap-2.5 px-4 pt-3 pb-14"
          >
            {canGrow && earlier && (
              <Button
                look="quiet"
                className="self-center"
                onClick={() => setReach({ ...reach, before: reach.before + step })}
              >
                Show earlier
              </Button>
            )}
            {toRows(items, earlier).map((row) =>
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
            {canGrow && later && (
              <Button
                look="quiet"
                className="self-center"
                onClick={() => setReach({ ...reach, after: reach.after + step })}
              >
                Show later
              </Button>
            )}
          </section>
        )}
      </Loaded>
    </div>
  );
}
