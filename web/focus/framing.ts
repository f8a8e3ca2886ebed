import type { Box } from "../../src/protocol/frames.ts";

/** Which part of a shared picture is watched, and which parts never leave this browser. */
export type Framing = { crop?: Box; masks: Box[] };

export type Point = { x: number; y: number };

export const leastSide = 0.02;

const within = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);

export const moved = (box: Box, by: Point): Box => ({
  ...box,
  x: within(box.x + by.x, 0, 1 - box.width),
  y: within(box.y + by.y, 0, 1 - box.height),
});

export const resized = (box: Box, by: Point): Box => ({
  ...box,
  width: within(box.width + by.x, leastSide, 1 - box.x),
  height: within(box.height + by.y, leastSide, 1 - box.y),
});

export function spanning(from: Point, by: Point): Box {
  const to = { x: within(from.x + by.x, 0, 1), y: within(from.y + by.y, 0, 1) };
  const [x, y] = [Math.min(from.x, to.x), Math.min(from.y, to.y)];
  return { x, y, width: Math.abs(to.x - from.x), height: Math.abs(to.y - from.y) };
}
