import { z } from "zod";

export const egressLimits = {
  /** In each list of a policy. */
  hosts: 200,
  /** Open at once from one sandbox. Further ones wait their turn. */
  connections: 128,
  connectMs: 30_000,
  idleMs: 5 * 60_000,
  /** How many hosts one result names. */
  named: { reached: 50, failed: 5 },
} as const;

/** `host` is in its one spelling: lower case, with no brackets and no final dot. */
export type Target = { host: string; port: number };

/** Reads `host` or `host:port` as a browser would, so that `0x7f.1` and `2130706433` both become `127.0.0.1`. */
export function parseHost(text: string): { host: string; port?: number } | null {
  const [, name, digits] = /^(\[[\da-f:.]+\]|[^\s:/\\?#@%[\]]{1,253})(?::(\d{1,5}))?$/i.exec(text) ?? [];
  if (!name || !URL.canParse(`http://${name}`)) return null;
  const host = new URL(`http://${name}`).hostname.replace(/^\[|[\].]$/g, "");
  const port = digits === undefined ? undefined : Number(digits);
  const isSound = /^([\w-]+(\.[\w-]+)*|[\da-f:]+)$/.test(host) && (port === undefined || (port > 0 && port < 2 ** 16));
  return isSound ? { host, port } : null;
}

export function targetOf({ host, protocol }: URL): Target | undefined {
  const parsed = parseHost(host);
  return parsed ? { host: parsed.host, port: parsed.port ?? (protocol === "https:" ? 443 : 80) } : undefined;
}

export const spellHost = ({ host, port }: { host: string; port?: number }): string =>
  `${host.includes(":") ? `[${host}]` : host}${port ? `:${port}` : ""}`;

/** `*.example.org` covers every name below example.org, and an entry with no port covers every port. */
export function covers(entry: string, target: Target): boolean {
  const isWildcard = entry.startsWith("*.");
  const listed = parseHost(isWildcard ? entry.slice(2) : entry);
  if (!listed || (listed.port ?? target.port) !== target.port) return false;
  return isWildcard ? target.host.endsWith(`.${listed.host}`) : target.host === listed.host;
}

function hostList(spell: (text: string) => string | null, hint: string): z.ZodType<string[], string[]> {
  const entry = z.string().transform((text, ctx) => {
    const spelt = spell(text.trim());
    if (!spelt) ctx.addIssue(`“${text.slice(0, 80)}” will not do. ${hint}`);
    return spelt ?? z.NEVER;
  });
  return z
    .array(entry)
    .max(egressLimits.hosts, `List at most ${egressLimits.hosts}`)
    .transform((hosts) => [...new Set(hosts)]);
}

const ListedHosts = hostList((text) => {
  const wildcard = text.startsWith("*.") ? "*." : "";
  const parsed = parseHost(text.slice(wildcard.length));
  return parsed && !(wildcard && /^[\d.]+$|:/.test(parsed.host)) ? wildcard + spellHost(parsed) : null;
}, "Write a host such as pypi.org, *.github.com or example.org:8443");

const PrivateHosts = hostList((text) => {
  const parsed = parseHost(text);
  return parsed?.port ? spellHost(parsed) : null;
}, "Write a host with its port, such as registry.internal:4873");

export const EgressMode = z.enum(["public", "hosts", "none"]);

/**
 * What a project's sandboxes may reach. `hosts` counts in the mode of that name. `privateHosts` are let
 * through wherever they lead, in every mode but `none`.
 */
export const EgressPolicy = z.object({
  mode: EgressMode,
  hosts: z.array(z.string()),
  privateHosts: z.array(z.string()),
});
export type EgressPolicy = z.infer<typeof EgressPolicy>;

/** `everywhere` holds the private hosts that CADRE_ALLOW_PRIVATE opens to every project. Only admins are told them. */
export const EgressState = EgressPolicy.extend({ everywhere: z.array(z.string()) });
export type EgressState = z.infer<typeof EgressState>;

export const EgressChange = z
  .strictObject({ mode: EgressMode, hosts: ListedHosts, privateHosts: PrivateHosts })
  .partial();
export type EgressChange = z.infer<typeof EgressChange>;

export const defaultEgress: EgressPolicy = { mode: "public", hosts: [], privateHosts: [] };
