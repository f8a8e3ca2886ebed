import type { UseQueryResult } from "@tanstack/react-query";
import type { BridgeStatus } from "../../src/protocol/apps.ts";
import { useList } from "../api/queries.ts";

export const useBridges = (): UseQueryResult<BridgeStatus[]> => useList("/bridges", ["bridge"]);
