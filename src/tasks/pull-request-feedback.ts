import { stripVTControlCharacters } from "node:util";
import { cadre } from "../chat/entries.ts";
import type { Comments, GitHubRepository, Pull } from "../connections/github-repository.ts";
import { maskKeys } from "../protocol/keys.ts";
import { repositoryLimits } from "../protocol/repositories.ts";
import { clip, storable } from "../store/text.ts";
import type { Happening } from "./activity.ts";
import { paragraphs } from "./briefs.ts";

/** `keys` name all that was new, whether or not it is passed on. */
export type Feedback = { keys: string[]; comments: Happening[]; checks: Happening[] };

type Remark = Omit<Happening, "author"> & { key: string; user: Comments["general"][number]["user"] };

const { commentBytes, logBytes, checksTold } = repositoryLimits.pullRequest;

const safe = (text: string | null | undefined, bytes: number): string => clip(maskKeys(storable(text ?? "")), bytes);

function remarksIn({ reviews, onLines, general }: Comments): Remark[] {
  // The token's own account is shown the review that it is still writing.
  const drafts = reviews.filter(({ state }) => state === "PENDING").map(({ id }) => id);
  const lineRemarks = onLines
    .filter((comment) => !drafts.includes(comment.pull_request_review_id ?? 0))
    .map(({ id, user, body, path, line, original_line, side, diff_hunk }): Remark => {
      const remark = { key: `line:${id}`, user, kind: "comment" as const, text: body ?? "" };
      const number = line ?? original_line;
      if (!number) return { ...remark, text: paragraphs(`On ${path}:`, body) };
      // A hunk ends with the line that was commented on.
      const text = safe(diff_hunk?.split("\n").at(-1)?.slice(1), 1000);
      return { ...remark, line: { path, number, side: side === "LEFT" ? "old" : "new", text } };
    });
  const verdicts = reviews.flatMap(({ id, user, body, state }): Remark | [] => {
    const remark = { key: `review:${id}`, user, text: body ?? "" };
    if (state === "CHANGES_REQUESTED") return { ...remark, kind: "review", verdict: "request_changes" };
    return state === "COMMENTED" && body ? { ...remark, kind: "comment" } : [];
  });
  const others = general.map(
    ({ id, user, body }): Remark => ({ key: `comment:${id}`, user, kind: "comment", text: body ?? "" }),
  );
  return [...lineRemarks, ...others, ...verdicts];
}

/** What has happened on a pull request that its task has not `heard`. Anyone may comment, so only those who may write count. */
export async function gatherFeedback(api: GitHubRepository, pull: Pull, heard: Set<string>): Promise<Feedback> {
  const remarks = remarksIn(await api.comments(pull.number)).filter(({ key }) => !heard.has(key));
  const writers = new Set<string>();
  for (const login of new Set(remarks.flatMap(({ user }) => (user?.type === "User" ? user.login : []))))
    if (await api.mayWrite(login)) writers.add(login);
  const comments = remarks.flatMap(({ key, user, text, ...remark }): Happening | [] =>
    user && writers.has(user.login)
      ? { ...remark, text: safe(text, commentBytes), author: { kind: "guest", name: `${user.login} on GitHub` } }
      : [],
  );

  const failed = (await api.failedChecks(pull.head.sha)).filter(({ key }) => !heard.has(key));
  const checks: Happening[] = [];
  for (const { name, text, jobId } of failed.slice(0, checksTold)) {
    const log = jobId ? stripVTControlCharacters(await api.logOf(jobId)) : "";
    const output = paragraphs(safe(text, logBytes), safe(log.slice(-4 * logBytes), 8 * logBytes).slice(-logBytes));
    const check = { command: `${safe(name, 200)}, on GitHub`, passed: false };
    checks.push({ kind: "check", author: cadre, check, text: output || "It gave no output that Cadre can read." });
  }
  return { keys: [...remarks, ...failed].map(({ key }) => key), comments, checks };
}
