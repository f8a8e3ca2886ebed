import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

export const looks = {
  primary: "bg-accent text-on-accent enabled:hover:opacity-90",
  plain: "border border-edge bg-raised enabled:hover:bg-wash",
  quiet: "text-muted enabled:hover:bg-wash enabled:hover:text-ink",
};

type Props = ComponentProps<"button"> & { look?: keyof typeof looks; icon?: LucideIcon; busy?: boolean };

export function Button({
  look = "plain",
  icon: Icon,
  busy,
  disabled,
  className = "",
  children,
  ...rest
}: Props): ReactNode {
  return (
    <button
      type="button"
      disabled={disabled}
      // Unlike `disabled`, this lets it keep the focus.
      aria-disabled={busy || undefined}
      className={`inline-flex h-8 shrink-0 items-center justify-center gap-1.5 rounded-lg text-sm font-medium disabled:opacity-45 aria-disabled:opacity-45 ${children ? "px-3" : "w-8"} ${looks[look]} ${className}`}
      {...rest}
      onClick={busy ? (event) => event.preventDefault() : rest.onClick}
    >
      {busy ? <LoaderCircle size={15} className="animate-spin" /> : Icon && <Icon size={children ? 15 : 17} />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: LucideIcon; label: string }): ReactNode {
  return <Button look="quiet" aria-label={label} title={label} {...rest} />;
}
