import type { ReactNode } from "react";

/** Text that came along with a message, shown as it is and only when asked for. */
export function FoldedQuote({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <details className="text-sm text-muted">
      <summary className="w-fit rounded-sm text-xs hover:text-ink">{label}</summary>
      <p className="mt-1 border-l pl-3 whitespace-pre-wrap wrap-anywhere">{text}</p>
    </details>
  );
}
