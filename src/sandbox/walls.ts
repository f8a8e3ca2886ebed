import type { Socket } from "node:net";
import type { EgressPolicy, Target } from "../protocol/egress.ts";

/** Makes a sandbox's connections for it. The guard lives further down, in `connections/`, so the hub hands it in. */
export type Dialler = {
  /** Each private `host:port` that an admin has named for all projects. */
  allowPrivate: readonly string[];
  /** Fails with a CadreError that says why: `forbidden` for a refusal, and another code when the network is at fault. */
  dial(policy: EgressPolicy, target: Target, signal: AbortSignal): Promise<Socket>;
};

/** What confines a sandbox, beyond its engine's own limits. */
export type Walls = { dialler: Dialler; diskBytes: number };
