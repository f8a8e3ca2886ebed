import { join } from "node:path";
import { requireAdmin } from "../access/rights.ts";
import { defaultApiUrl, defaultUsername, isGitHub, parseGitAddress } from "../connections/git-address.ts";
import type { GitHub } from "../connections/github.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { type GitCredential, type RemoteInput, workBranch } from "../protocol/repositories.ts";
import type { Remote } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import { emptyFinding, findPointers } from "../workspace/findings.ts";
import { isAheadOf, setFollowsDefault, takeIn } from "../workspace/following.ts";
import { runGit } from "../workspace/git.ts";
import { findLocalRepository } from "../workspace/local-repository.ts";
import { isLocal, type RemoteLink } from "../workspace/remote-link.ts";
import type { Remotes } from "../workspace/remotes.ts";
import type { Repositories } from "../workspace/repositories.ts";

// What starting a project from a repository and connecting one later have in common.

export type ImportContext = {
  store: Store;
  repositories: Repositories;
  remotes: Remotes;
  github: GitHub;
  dataDir: string;
};

/** A remote as it was asked for, before anything is known of it. */
export type Plan = Pick<Remote, "location" | "delivery" | "apiUrl" | "connectedBy"> & {
  branch?: string;
  credential?: GitCredential;
};

const invalid = (message: string): CadreError => new CadreError("invalid", message);
const originOf = (url: string | null | undefined): string | undefined =>
  url && URL.canParse(url) ? new URL(url).origin : undefined;

/** Fills in what `input` leaves out, from how it was `before` or else by default. */
export async function planRemote(ctx: ImportContext, actor: Actor, input: RemoteInput, before?: Plan): Promise<Plan> {
  const path = input.path ?? (!input.url && before && isLocal(before.location) ? before.location : undefined);
  const plan = path ? await planLocal(ctx, actor, path, input, before) : planHosted(input, before);
  const branch = input.branch ?? (plan.location === before?.location ? before.branch : undefined);
  return { ...plan, branch, connectedBy: actor.id };
}

async function planLocal(
  { dataDir }: ImportContext,
  actor: Actor,
  path: string,
  input: RemoteInput,
  before?: Plan,
): Promise<Omit<Plan, "connectedBy">> {
  requireAdmin(actor, "use a repository on the hub's machine");
  if (input.token || input.apiUrl || input.delivery === "pull_request")
    throw invalid("A local repository takes no token and has no pull requests.");
  const { location, isBare } = await findLocalRepository(path, dataDir);
  const kept = location === before?.location ? before.delivery : undefined;
  return { location, apiUrl: null, delivery: input.delivery ?? kept ?? (isBare ? "main" : "branch") };
}

function planHosted(input: RemoteInput, before?: Plan): Omit<Plan, "connectedBy"> {
  const given = input.url ?? before?.location;
  if (!given) throw invalid("Give the repository's url, or its path on the hub's machine.");
  const address = input.url ? parseGitAddress(given) : { url: given };
  const location = address.url;
  const sameHost = originOf(location) === originOf(before?.location) ? before : undefined;

  // A stored token goes only to the hosts that it was given for.
  const apiHost = originOf(input.apiUrl);
  const mayKeep = input.token !== null && (!apiHost || [sameHost?.apiUrl, location].map(originOf).includes(apiHost));
  const token = input.token || address.token || (mayKeep ? sameHost?.credential?.token : undefined);
  const username = address.username ?? sameHost?.credential?.username ?? defaultUsername(location);

  const kept = location === before?.location ? before.delivery : undefined;
  const apiUrl = input.apiUrl?.replace(/\/+$/, "") ?? sameHost?.apiUrl ?? null;
  const delivery =
    input.delivery ?? kept ?? (apiUrl || isGitHub(location) ? (token ? "pull_request" : "none") : "main");
  if (delivery === "pull_request" && !token)
    throw invalid("Pull requests need an access token. Give one, or choose another delivery.");
  return {
    location,
    delivery,
    apiUrl: apiUrl ?? (delivery === "pull_request" ? defaultApiUrl(location) : null),
    credential: token ? { username, token } : undefined,
  };
}

/** Proves the plan against the remote, and brings its history into `main`. No row is stored. */
export async function importRemote(
  { github, repositories }: ImportContext,
  link: RemoteLink,
  { credential, ...plan }: Plan,
  before?: Plan,
): Promise<Omit<Remote, "projectId">> {
  const { branches, preferred } = await link.survey();
  if (plan.branch && preferred && !branches.includes(plan.branch))
    throw invalid(`The repository has no branch ${plan.branch}. Its default is ${preferred}.`);
  if (plan.apiUrl && credential && (plan.delivery === "pull_request" || plan.apiUrl !== before?.apiUrl))
    await github.repository({ ...plan, apiUrl: plan.apiUrl, token: credential.token }).requireAccess();

  const branch = plan.branch ?? preferred ?? (await unbornBranchOf(repositories, link));
  const { code } = await runGit(link.repository, ["check-ref-format", `refs/heads/${branch}`], { allow: [1] });
  if (code !== 0) throw invalid("That is not a name that a branch can have.");
  if (plan.delivery === "branch" && branch === workBranch)
    throw invalid(`Cadre delivers to ${workBranch}, so name another branch for it to follow.`);

  const tip = preferred && (await link.fetch(branch));
  const isNew = plan.location !== before?.location;
  const beginsProposing =
    plan.delivery === "pull_request" && (isNew || branch !== before.branch || before.delivery !== "pull_request");
  // Earlier work would ride along in some task's pull request, and conflict with itself once that was squashed.
  if (tip && beginsProposing && (await isAheadOf(link.repository, tip, { isNew }))) {
    throw new CadreError(
      "conflict",
      `The project has finished work that ${branch} lacks. Deliver to ${workBranch} first, merge that into ${branch}, and then choose pull requests.`,
    );
  }
  const delivered = !isNew && plan.delivery === "branch" ? await link.fetch(workBranch) : undefined;
  if (tip) await takeIn(link.repository, tip, { isNew, delivered });
  await setFollowsDefault(link.repository, !preferred || branch === preferred);
  const findings = tip ? await findPointers(link.repository) : [emptyFinding(branch)];
  return {
    ...plan,
    branch,
    hasToken: Boolean(credential),
    findings: JSON.stringify(findings),
    fetchedAt: new Date(),
    error: null,
  };
}

async function unbornBranchOf(repositories: Repositories, link: RemoteLink): Promise<string> {
  const spare = await repositories.draft();
  return link.unbornBranch(join(spare, "clone")).finally(() => repositories.discardDraft(spare));
}
