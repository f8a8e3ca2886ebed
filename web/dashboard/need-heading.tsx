import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { when } from "../ui/format.ts";

type Props = { icon: LucideIcon; label: string; at: string; href: string; code: string; title: string };

/** What is wanted, since when, and a link to where it is wanted. */
export function NeedHeading({ icon: Icon, label, at, href, code, title }: Props): ReactNode {
  return (
    <div className="flex flex-col gap-1">
      <p className="flex items-center gap-1.5 text-xs text-muted">
        <Icon size={14} className="shrink-0 text-warn" />
        <span className="flex-1 truncate">{label}</span>
        <time dateTime={at}>{when(at)}</time>
      </p>
      <h3 className="font-medium wrap-anywhere">
        <Link href={href} className="hover:underline">
          <span className="mr-1 font-normal text-muted">{code}</span> {title}
        </Link>
      </h3>
    </div>
  );
}
