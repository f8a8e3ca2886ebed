import { useEffect } from "react";

const shown = { page: "", unread: 0 };

function show(change: Partial<typeof shown>): void {
  const { page, unread } = Object.assign(shown, change);
  document.title = `${unread > 0 ? `(${unread}) ` : ""}${page && `${page} · `}Cadre`;
}

export function useTitle(page: string | undefined): void {
  useEffect(() => {
    if (page) show({ page });
  }, [page]);
}

/** In the tab's title, and on the installed app's icon. */
export function useUnreadCount(unread: number): void {
  useEffect(() => {
    show({ unread });
    navigator.setAppBadge?.(unread).catch(() => {});
    return () => show({ unread: 0 });
  }, [unread]);
}
