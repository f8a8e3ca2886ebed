import { type ComponentProps, type RefObject, useRef, useState } from "react";

type Reorder = {
  list: RefObject<HTMLOListElement | null>;
  /** An item's CSS `order`. Moving the element itself in mid-drag would drop the pointer. */
  orderOf(id: string): number;
  handle(id: string): ComponentProps<"button">;
};

/** Lets a list be put in order by dragging a handle, with a mouse or a finger, or by the arrow keys on it. */
export function useReorder(ids: string[], save: (order: string[]) => Promise<unknown>): Reorder {
  const list = useRef<HTMLOListElement>(null);
  const [dragged, setDragged] = useState<{ id: string; to: number }>();
  const moved = (id: string, to: number): string[] =>
    ids.filter((other) => other !== id).toSpliced(Math.max(0, to), 0, id);
  const order = dragged ? moved(dragged.id, dragged.to) : ids;

  function placeAt(id: string, y: number): number {
    const others = [...(list.current?.children ?? [])].filter((_, index) => ids[index] !== id);
    return others.map((item) => item.getBoundingClientRect()).filter(({ top, height }) => top + height / 2 < y).length;
  }

  return {
    list,
    orderOf: (id) => order.indexOf(id),
    handle: (id) => ({
      onPointerDown: ({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId),
      onPointerMove: ({ currentTarget, pointerId, clientY }) =>
        currentTarget.hasPointerCapture(pointerId) && setDragged({ id, to: placeAt(id, clientY) }),
      onPointerUp: () => dragged && save(order).finally(() => setDragged(undefined)),
      onPointerCancel: () => setDragged(undefined),
      onKeyDown(event) {
        if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
        event.preventDefault();
        void save(moved(id, ids.indexOf(id) + (event.key === "ArrowUp" ? -1 : 1)));
      },
    }),
  };
}
