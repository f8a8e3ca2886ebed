import type { ReactNode } from "react";
import type { FileDiff } from "../../src/protocol/workspace.ts";

/** The lines added and removed. */
export function Tally({ files }: { files: FileDiff[] }): ReactNode {
  const sum = (field: "added" | "removed"): number => files.reduce((total, file) => total + file[field], 0);
  return (
    <>
      <span className="text-xs tabular-nums text-good">+{sum("added")}</span>
      <span className="text-xs tabular-nums text-bad">−{sum("removed")}</span>
    </>
  );
}
