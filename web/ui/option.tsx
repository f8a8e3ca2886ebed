import { type ReactNode, useEffect, useRef } from "react";

type Props = { id: string; selected: boolean; onPoint(): void; onPick(): void; children: ReactNode };

/** A row of a list that is driven from a text field, which keeps the focus. */
export function Option({ id, selected, onPoint, onPick, children }: Props): ReactNode {
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (selected) row.current?.scrollIntoView({ block: "nearest" });
  }, [selected]);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the text field takes the keys
    <div
      ref={row}
      id={id}
      role="option"
      tabIndex={-1}
      aria-selected={selected}
      onPointerMove={onPoint}
      onMouseDown={(event) => event.preventDefault()}
      onClick={onPick}
      className="flex cursor-pointer items-center gap-2.5 rounded-lg px-2 py-1.5 text-sm aria-selected:bg-wash"
    >
      {children}
    </div>
  );
}
