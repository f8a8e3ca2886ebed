import type { ComponentProps, ReactNode } from "react";

export function Chip(props: ComponentProps<"button">): ReactNode {
  return (
    <button
      type="button"
      className="max-w-full rounded-2xl border border-edge bg-raised px-3 py-1 text-left text-sm wrap-anywhere hover:border-accent hover:text-accent"
      {...props}
    />
  );
}
