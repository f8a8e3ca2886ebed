import { type ComponentType, lazy } from "react";

/** A component whose code is fetched when it is first shown, which keeps the home page small. */
export function lazily<Props>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  return lazy(async () => ({ default: await load() }));
}
