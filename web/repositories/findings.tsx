import type { ReactNode } from "react";
import type { Finding } from "../../src/protocol/repositories.ts";
import { Callout } from "../ui/callout.tsx";

/** What was named when the repository was connected. */
export function Findings({ findings }: { findings: Finding[] }): ReactNode {
  return findings.map(({ kind, text, paths }) => (
    <Callout key={kind}>
      <p>{text}</p>
      {paths.length > 0 && <p className="mt-1 font-mono text-xs text-muted">{paths.join(", ")}</p>}
    </Callout>
  ));
}
