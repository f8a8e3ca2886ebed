import type { ApprovalMode } from "../../src/protocol/cards.ts";
import { readStored, useStored, writeStored } from "../ui/use-stored.ts";

// A choice that lasts until the browser closes. Only a cookie ends then and is shared by every tab, but any port of
// this host could set one. So the choice is in this origin's own storage, and counts only beside its cookie.

const key = "approvals";
const cookieName = `cadre_visit_${location.port}`;

function browserApprovals(): ApprovalMode | undefined {
  const [mode, visit] = readStored(key).split(" ");
  return visit && document.cookie.split("; ").includes(`${cookieName}=${visit}`) ? (mode as ApprovalMode) : undefined;
}

export function setBrowserApprovals(mode: ApprovalMode | undefined): void {
  const visit = crypto.getRandomValues(new Uint32Array(3)).join("");
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store needs HTTPS, which a hub on a home network may lack
  document.cookie = `${cookieName}=${visit}; path=/; samesite=strict`;
  writeStored(key, mode ? `${mode} ${visit}` : "");
}

export function useBrowserApprovals(): ApprovalMode | undefined {
  useStored(key);
  return browserApprovals();
}
