/** Resolves once the service worker is active. It rejects where there can be none, as over plain HTTP. */
export async function registerWorker(): Promise<ServiceWorkerRegistration> {
  await navigator.serviceWorker.register("/service-worker.js");
  return navigator.serviceWorker.ready;
}
