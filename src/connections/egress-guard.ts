import { isIP } from "node:net";
import { covers, type EgressPolicy, type Target } from "../protocol/egress.ts";
import { isPublicAddress, plainAddress } from "./addresses.ts";

/** All that the guard knows of the world, so that it can be asked about any address without touching one. */
export type Surroundings = {
  allowPrivate: readonly string[];
  /** The addresses of the hub's machine, which may well be public. */
  ownAddresses: readonly string[];
  /** Where people reach the hub, when a proxy stands in front. */
  hub?: Target;
  resolve(host: string): Promise<string[]>;
};

/** `addresses` have all been checked, and are the only ones that may be dialled. */
export type Verdict = { addresses: string[] } | { refusal: string };

const where = "under Network in the project's settings";
const unlessNamed = `An admin can name it as a private host ${where}.`;

/** Whether a sandbox may connect to `target`. A name that the policy rules out is not even looked up, since a look-up can carry data. */
export async function judgeEgress(policy: EgressPolicy, target: Target, world: Surroundings): Promise<Verdict> {
  const { host, port } = target;
  if (policy.mode === "none")
    return { refusal: `This project has no network access. An admin can change that ${where}.` };
  if (policy.mode === "hosts" && ![...policy.hosts, ...policy.privateHosts].some((entry) => covers(entry, target)))
    return { refusal: `It is not on this project's list of hosts. An admin can add it ${where}.` };

  const addressesOf = async (name: string): Promise<string[]> =>
    (isIP(name) ? [name] : await world.resolve(name)).map(plainAddress);
  const named = [...policy.privateHosts, ...world.allowPrivate];
  const isNamed = (name: string): boolean => named.some((entry) => covers(entry, { host: name, port }));
  const addresses = await addressesOf(host);
  const unnamed = isNamed(host) ? [] : addresses.filter((address) => !isNamed(address));
  if (unnamed.length === 0) return { addresses };

  // The address goes unsaid: it would tell the agent how the private network is laid out.
  if (!unnamed.every(isPublicAddress))
    return { refusal: `It is a loopback, private or reserved address, not the public internet. ${unlessNamed}` };
  const hub = world.hub?.port === port ? world.hub : undefined;
  const own = [...world.ownAddresses.map(plainAddress), ...(hub ? await addressesOf(hub.host).catch(() => []) : [])];
  if (host === hub?.host || unnamed.some((address) => own.includes(address)))
    return { refusal: `It is Cadre's own address. ${unlessNamed}` };
  return { addresses };
}
