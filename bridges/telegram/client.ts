import { Api } from "grammy";
import type { Credentials } from "../../src/protocol/bridge.ts";
import { toFailure } from "./failures.ts";

export const pollSeconds = 30;
export const transferSeconds = 300;

export type Client = {
  api: Api;
  /** The same API with a deadline that a large file can meet. */
  uploads: Api;
  /** The address holds the token, so it is never stored or shown. */
  fileUrl(path: string): string;
  /** Runs a request, and turns whatever goes wrong into a `BridgeFailure`. */
  call<T>(request: () => Promise<T>): Promise<T>;
};

export function createClient({ botToken, apiUrl }: Credentials): Client {
  const token = botToken.trim();
  const apiRoot = (apiUrl || "https://api.telegram.org").replace(/\/+$/, "");
  return {
    api: new Api(token, { apiRoot, timeoutSeconds: pollSeconds + 10 }),
    uploads: new Api(token, { apiRoot, timeoutSeconds: transferSeconds }),
    fileUrl: (path) => `${apiRoot}/file/bot${token}/${path}`,
    async call(request) {
      try {
        return await request();
      } catch (error) {
        throw toFailure(error, token);
      }
    },
  };
}

type SdkSignal = Parameters<Api["getMe"]>[0];

/** grammy takes Node's signal, but declares a polyfill's. */
export const sdkSignal = (signal: AbortSignal): SdkSignal => signal as unknown as SdkSignal;
