/// <reference lib="webworker" />
// Shows pushes, and a page of its own when the hub is out of reach. It caches nothing.
// It is built as one classic script, so it may share no code with the app.
import type { PushMessage } from "../../src/protocol/push.ts";
import { offlinePage } from "./offline-page.ts";

declare const self: ServiceWorkerGlobalScope;

type Installing = ExtendableEvent & { addRoutes?(rules: object[]): Promise<void> };

/** A request that the worker repeats counts as the app's own, so the API and one-time links never pass through it. */
const isAppPage = (url: string): boolean => !/^\/(api|login)(\/|$)/.test(new URL(url).pathname);

self.addEventListener("install", (event: Installing) => {
  // Where a browser can, these go straight to the network and never wait for the worker to wake.
  const direct = ["/api/*", "/assets/*"].map((urlPattern) => ({ condition: { urlPattern }, source: "network" }));
  event.waitUntil(Promise.allSettled([event.addRoutes?.(direct), self.skipWaiting()]));
});

// A click can only steer a window that the worker controls.
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode !== "navigate" || request.method !== "GET" || !isAppPage(request.url)) return;
  // A proxy answers 502 or 504 for a hub that is down.
  event.respondWith(
    fetch(request).then((response) => ([502, 504].includes(response.status) ? offlinePage() : response), offlinePage),
  );
});

self.addEventListener("push", (event) => {
  const { title, body, address } = readMessage(event);
  // A later push about the same place replaces the earlier, and still makes a sound.
  const options = {
    body,
    tag: address,
    renotify: true,
    data: address,
    icon: "/icons/192.png",
    badge: "/icons/badge.png",
  };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(goTo(event.notification.data));
});

/** Browsers take the permission away from a worker that shows nothing for a push. */
function readMessage({ data }: PushEvent): PushMessage {
  const fallback = { title: "Cadre needs you", body: "", address: "/" };
  try {
    return { ...fallback, ...data?.json() };
  } catch {
    return fallback;
  }
}

async function goTo(address: string): Promise<void> {
  const { origin } = self.location;
  const wanted = new URL(address, origin);
  const url = wanted.origin === origin ? wanted.href : origin;
  // The most recently focused come first.
  const windows = (await self.clients.matchAll({ type: "window" })).filter((client) => isAppPage(client.url));
  const open = windows.find((client) => client.url === url) ?? windows[0];
  if (open) await Promise.all([open.focus(), open.url === url || open.navigate(url)]);
  else await self.clients.openWindow(url);
}
