import { type ReactNode, useId, useLayoutEffect, useRef } from "react";

/** Open for as long as it is rendered. The browser holds the focus inside and closes it on Escape. */
export function Dialog({
  title,
  isWide,
  onClose,
  children,
}: {
  title: string;
  isWide?: boolean;
  onClose(): void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it, rather than only removing it, gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onClose={onClose}
      // Escape closes this, and not the dock behind it as well.
      onKeyDown={(event) => event.stopPropagation()}
      className={`m-auto rounded-xl border bg-page p-5 text-ink shadow-2xl backdrop:bg-[#0006] ${isWide ? "w-[min(44rem,100vw-2rem)]" : "w-[min(32rem,100vw-2rem)]"}`}
    >
      <h2 id={titleId} className="mb-4 text-lg font-semibold">
        {title}
      </h2>
      {children}
    </dialog>
  );
}
