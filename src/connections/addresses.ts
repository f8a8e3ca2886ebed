import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

/** All public IPv6 lies here. Outside it, ipaddr.js calls unassigned space unicast, `::7f00:1` included. */
const globalIpv6 = ipaddr.parseCIDR("2000::/3");

/** Whether an IP address belongs to the open internet, and not to this machine, its network or a reserved range. */
export function isPublicAddress(address: string): boolean {
  if (!isIP(address) || !ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(globalIpv6));
}

/** One spelling for each IP address, so that two can be compared. An IPv4 address in IPv6 clothes comes out as itself. */
export const plainAddress = (address: string): string =>
  ipaddr.isValid(address) ? ipaddr.process(address).toString() : address;
