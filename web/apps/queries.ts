import type { UseQueryResult } from "@tanstack/react-query";
import type { BridgeStatus } from "../../src/protocol/apps.ts";
import { useList, useMe } from "../api/queries.ts";

export const useBridges = (): UseQueryResult<BridgeStatus[]> => useList("/bridges", ["bridge"]);

/** Undefined until it is known. */
export function useIsAdmin(): boolean | undefined {
  const role = useMe().data?.role;
  return role && (role === "owner" || role === "admin");
}
