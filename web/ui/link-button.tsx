import { ArrowUpRight, Download } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { looks } from "./button.tsx";

const shape = "inline-flex h-8 shrink-0 items-center gap-1.5 rounded-lg px-3 text-sm font-medium hover:opacity-85";

type Props = { href: string; children: ReactNode };

/** A link that stands among buttons. */
export function LinkButton({ href, look = "plain", children }: Props & { look?: keyof typeof looks }): ReactNode {
  return (
    <Link href={href} className={`${shape} ${looks[look]}`}>
      {children}
    </Link>
  );
}

/** Saves a file that the hub serves. */
export function DownloadButton({ href, children }: Props): ReactNode {
  return (
    <a href={href} download className={`${shape} ${looks.plain}`}>
      <Download size={15} /> {children}
    </a>
  );
}

/** Opens another site in a new tab. */
export function OutsideButton({
  href,
  className = `${shape} ${looks.plain}`,
  children,
}: Props & { className?: string }): ReactNode {
  if (!/^https?:\/\//i.test(href)) return null;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer" className={className}>
      {children} <ArrowUpRight size={14} />
    </a>
  );
}
