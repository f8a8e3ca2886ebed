import { type ComponentType, type ReactNode, useLayoutEffect, useState } from "react";
import { Loading } from "../ui/states.tsx";

/**
 * A component whose code is fetched when it is first shown, which keeps the home page small.
 * It does not use React's `lazy`: once a Suspense fallback shows, React holds back what follows for 300 ms.
 */
export function lazily<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  meanwhile: ReactNode = <Loading />,
): ComponentType<Props> {
  let loaded: ComponentType<Props> | undefined;
  // biome-ignore lint/correctness/noComponentHookFactories: like `lazy`, it is called once, at the top of a module
  return function Lazily(props: Props): ReactNode {
    const [{ Shown, error }, settle] = useState<{ Shown?: ComponentType<Props>; error?: unknown }>({ Shown: loaded });
    useLayoutEffect(() => {
      if (Shown) return;
      load().then(
        (component) => {
          loaded = component;
          settle({ Shown: component });
        },
        (error) => settle({ error }),
      );
    }, [Shown]);
    if (error) throw error;
    return Shown ? <Shown {...props} /> : meanwhile;
  };
}
