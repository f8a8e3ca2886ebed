import { unescape as unescapeLeniently } from "node:querystring";
import { CadreError } from "../protocol/errors.ts";
import { findKeys } from "../protocol/keys.ts";

export type GitAddress = { url: string; username?: string; token?: string };

const example = "https://github.com/owner/name";

/** These hosts put a repository at `/owner/name`, and its pages below that. */
const twoPartHosts = ["github.com", "bitbucket.org", "codeberg.org"];
/** Where a page of a repository begins on any other host: GitLab's, then GitHub Enterprise's and Gitea's. */
const pageBelow =
  /^((?:\/[^/]+){2,}?)\/(?:-\/|(?:tree|blob|commits?|pull|src\/branch)\/|(?:pulls|issues)(?:\/\d+)?$).*/;

const invalid = (message: string): CadreError => new CadreError("invalid", message);

/** Reads an address as people paste it. No message repeats it, since it may hold a token. */
export function parseGitAddress(pasted: string): GitAddress {
  const text = pasted.replace(/^git clone\s+/, "").replace(/^git\+/, "");
  if (/^(\/|~|\.\.?\/|file:)/.test(text))
    throw invalid("That is a folder, not an address. An admin can give it as a local repository's path.");
  const ssh = /^ssh:\/\/(?:[^@/]+@)?([\w.-]+)(?::\d+)?\/(.+)$/.exec(text) ?? /^[\w.-]+@([\w.-]+):\/?(.+)$/.exec(text);
  if (ssh) {
    const { url } = parseGitAddress(`https://${ssh[1]}/${ssh[2]}`);
    if (isGitHub(url) || /^(gitlab\.com|bitbucket\.org|codeberg\.org)$/.test(ssh[1] ?? "")) return { url };
    throw invalid(`Cadre does not use SSH. Give the HTTPS address, which may be ${url}, and an access token.`);
  }
  const whole = /^[\w-]+(\.[\w-]+)+(:\d+)?\//.test(text) ? `https://${text}` : text;
  if (!/^https?:\/\/\S+$/i.test(whole) || !URL.canParse(whole))
    throw invalid(
      `That is not a repository's address. Give the one that you would clone over HTTPS, such as ${example}.`,
    );

  const url = new URL(whole);
  if (url.hostname === "www.github.com") url.hostname = "github.com";
  let path = url.pathname.replace(/\/+$/, "");
  if (twoPartHosts.includes(url.hostname)) {
    path = path.split("/").slice(0, 3).join("/");
    if (path.split("/").length < 3) throw invalid(`That address names no repository. It should look like ${example}.`);
  } else if (!path.endsWith(".git")) path = path.replace(pageBelow, "$1");
  return { url: url.origin + path, ...credentialsIn(url) };
}

function credentialsIn(url: URL): Omit<GitAddress, "url"> {
  const [username, password] = [url.username, url.password].map((part) => unescapeLeniently(part) || undefined);
  if (password && password !== "x-oauth-basic") return { username, token: password };
  // GitHub takes a token in the name's place.
  const isToken = username && (password || username.length >= 32 || findKeys(username).length > 0);
  return isToken ? { token: username } : { username };
}

export const isGitHub = (url: string): boolean => new URL(url).hostname === "github.com";

export const defaultApiUrl = (url: string): string =>
  isGitHub(url) ? "https://api.github.com" : `${new URL(url).origin}/api/v3`;

/** Most hosts ignore the name that comes with a token. */
export const defaultUsername = (url: string): string =>
  new URL(url).hostname === "bitbucket.org" ? "x-token-auth" : "x-access-token";
