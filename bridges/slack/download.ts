import { BridgeFailure, type Credentials } from "../../src/protocol/bridge.ts";
import { lacksScopes, toFailure } from "./failures.ts";

const deadlineMs = 300_000;

async function* chunksOf(body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  try {
    yield* body;
  } catch (error) {
    throw toFailure(error);
  }
}

/** The token goes only to Slack's own file host. `fetch` drops it on a redirect to any other. */
export async function download({ botToken, apiUrl }: Credentials, ref: string): Promise<AsyncIterable<Uint8Array>> {
  const origin = URL.parse(ref)?.origin;
  if (origin !== "https://files.slack.com" && !(apiUrl && origin === new URL(apiUrl).origin))
    throw new BridgeFailure("final", "That file is not kept by Slack. Upload the file itself.");

  const { ok, status, headers, body } = await fetch(ref, {
    headers: { authorization: `Bearer ${botToken}` },
    signal: AbortSignal.timeout(deadlineMs),
  });
  // Without access Slack answers 200 with its sign-in page. A real HTML file comes as an attachment.
  const isSignIn =
    headers.get("content-type")?.startsWith("text/html") &&
    !headers.get("content-disposition")?.startsWith("attachment");
  if (ok && body && !isSignIn) return chunksOf(body);

  await body?.cancel();
  if (ok || status === 401 || status === 403)
    throw new BridgeFailure("final", `The bot lacks file access. ${lacksScopes(["files:read"])}`);
  if (status === 429 || status >= 500)
    throw new BridgeFailure("passing", `Slack could not hand over the file (status ${status}). Send it again.`);
  throw new BridgeFailure("final", "Slack no longer has that file. Send it again.");
}
