import { useSyncExternalStore } from "react";
import type { PushKey } from "../../src/protocol/push.ts";
import { api } from "../api/client.ts";
import { registerWorker } from "./register.ts";

export type PushAbility = "insecure" | "unsupported" | NotificationPermission;

function readAbility(): PushAbility {
  if (!isSecureContext) return "insecure";
  const isSupported = "serviceWorker" in navigator && "PushManager" in window && "Notification" in window;
  return isSupported ? Notification.permission : "unsupported";
}

/** A person changes the permission in the browser's own settings. Safari says nothing of it, but the focus comes back. */
function watchAbility(onChange: () => void): () => void {
  const watching = new AbortController();
  const { signal } = watching;
  addEventListener("focus", onChange, { signal });
  navigator.permissions
    ?.query({ name: "notifications" })
    .then((status) => status.addEventListener("change", onChange, { signal }))
    .catch(() => {});
  return () => watching.abort();
}

export const usePushAbility = (): PushAbility => useSyncExternalStore(watchAbility, readAbility);

/** Call it from a click: browsers ask for permission only then. If the person says no, nothing else happens. */
export async function turnPushOn(): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted") return;
  const { publicKey } = await api<PushKey>("GET", "/push/key");
  const subscription = await subscribeAfresh(publicKey).catch((cause) => {
    throw new Error(
      "This browser could not reach its push service. Check the network, and that push messaging is on in the browser's settings.",
      { cause },
    );
  });
  await api("PUT", "/push/subscription", subscription.toJSON());
}

export async function turnPushOff(): Promise<void> {
  await api("DELETE", "/push/subscription");
  // The hub sends nothing more, whether or not the push service can be told.
  await forgetSubscription().catch(() => {});
}

async function subscribeAfresh(applicationServerKey: string): Promise<PushSubscription> {
  // One from before may have expired, or be tied to another hub's key.
  await forgetSubscription();
  return (await registerWorker()).pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
}

async function forgetSubscription(): Promise<void> {
  const { pushManager } = await registerWorker();
  await (await pushManager.getSubscription())?.unsubscribe();
}
