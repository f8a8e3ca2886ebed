import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";

export function More({ query }: { query: UseInfiniteQueryResult }): ReactNode {
  return (
    query.hasNextPage && (
      <Button
        look="quiet"
        className="self-center"
        busy={query.isFetchingNextPage}
        onClick={() => query.fetchNextPage()}
      >
        Show more
      </Button>
    )
  );
}
