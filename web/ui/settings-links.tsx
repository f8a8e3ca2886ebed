import type { ReactNode } from "react";
import { Link } from "wouter";

/** A remedy that names a page of Settings links to it. */
export function WithSettingsLinks({ text }: { text: string }): ReactNode {
  return text.split(/(Settings → (?:Models|Chat|Mail|Budget|Hours|Secrets|Sandbox))/).map((piece, index) =>
    index % 2 === 0 ? (
      piece
    ) : (
      <Link key={String(index)} href={`/settings/${piece.split(" → ")[1]?.toLowerCase()}`} className="link">
        {piece}
      </Link>
    ),
  );
}
