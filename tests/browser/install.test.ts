import { join } from "node:path";
import { describe, expect } from "vitest";
import { insecureHost, launchProfile } from "../support/browser.ts";
import { test as base } from "../support/fixtures.ts";
import { callsTool } from "../support/model/replies.ts";
import { pushService } from "../support/push-service.ts";
import { createProject, fileTask } from "../support/work.ts";
import { button, composer, eventually, hasChromium, sees, signIn } from "./fixtures.ts";

const pushSettingsPath = "/settings/chat";

const test = base.extend({
  service: pushService,
  hub: async ({ launch, service }, use) => use(await launch({ env: { CADRE_ALLOW_PRIVATE: service.host } })),

  /** Signed in, and under the service worker's control. */
  page: async ({ hub, dataDir }, use) => {
    const context = await launchProfile(join(dataDir, "profile"));
    context.setDefaultTimeout(20_000);
    const [page] = context.pages();
    const errors = [];
    page.on("pageerror", ({ message }) => errors.push(message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
    await signIn(page, hub);
    await eventually(() => page.evaluate(() => navigator.serviceWorker.controller?.state)).toBe("activated");
    await use(page);
    await context.close();
    expect(errors, "errors in the page").toEqual([]);
  },
  devtools: async ({ page }, use) => use(await page.context().newCDPSession(page)),
});

/** Has `PushManager.subscribe` answer with what `subscribe` makes of the server's key. */
async function stubSubscribe(page, subscribe) {
  await page.exposeFunction("subscribeAtFake", subscribe);
  await page.addInitScript(() => {
    PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
      const subscription = await window.subscribeAtFake(applicationServerKey);
      return { toJSON: () => subscription };
    };
  });
}

async function deliver(devtools, origin: string, data: string) {
  const registered = new Promise((resolve) =>
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
      const ours = registrations.find(({ scopeURL }) => scopeURL === `${origin}/`);
      if (ours) resolve(ours.registrationId);
    }),
  );
  await devtools.send("ServiceWorker.enable");
  await devtools.send("ServiceWorker.deliverPushMessage", { origin, registrationId: await registered, data });
  await devtools.send("ServiceWorker.disable");
}

const workerOf = (page) =>
  page
    .context()
    .serviceWorkers()
    .find((worker) => worker.url().endsWith("/service-worker.js"));

/** Returns a way to list the notifications on show, once the worker has finished showing this many. */
async function watchNotifications(page) {
  const worker = workerOf(page);
  await worker.evaluate(() => {
    const show = registration.showNotification.bind(registration);
    self.shown = 0;
    registration.showNotification = (...args) => show(...args).then(() => self.shown++);
  });
  return async (count = 1) => {
    await eventually(() => worker.evaluate(() => self.shown)).toBe(count);
    return worker.evaluate(async () =>
      (await registration.getNotifications()).map(({ title, body }) => ({ title, body })),
    );
  };
}

/** DevTools cannot click a notification. A made-up click may not take the focus, but it does navigate. */
const clickNotification = (page) =>
  workerOf(page).evaluate(async () => {
    const [notification] = await registration.getNotifications();
    dispatchEvent(new NotificationEvent("notificationclick", { notification }));
  });

describe.runIf(hasChromium)("the installed app", () => {
  test("Chromium finds it installable, and each icon is the size that it claims", async ({ hub, page, devtools }) => {
    expect(await devtools.send("Page.getInstallabilityErrors")).toEqual({ installabilityErrors: [] });
    const { errors, data } = await devtools.send("Page.getAppManifest");
    expect(errors).toEqual([]);

    const { icons } = JSON.parse(data);
    const appleTouch = await page.locator("link[rel=apple-touch-icon]").getAttribute("href");
    for (const { src, sizes } of [...icons, { src: appleTouch, sizes: "180x180" }]) {
      const png = Buffer.from(await (await fetch(hub.url + src)).arrayBuffer());
      expect(`${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`, src).toBe(sizes);
    }
    expect(icons.map(({ purpose }) => purpose)).toContain("maskable");
    expect((await fetch(`${hub.url}/service-worker.js`)).headers.get("cache-control")).toBe("no-cache");
  });

  test("the API's requests never pass through the worker", async ({ page }) => {
    const worker = workerOf(page);
    await worker.evaluate(() => {
      self.paths = [];
      addEventListener("fetch", ({ request }) => self.paths.push(new URL(request.url).pathname));
    });
    await page.reload();
    await composer(page).waitFor();
    await page.evaluate(() => fetch("/healthz").then(({ status }) => status));
    const paths = await worker.evaluate(() => self.paths);
    expect(paths).toContain("/healthz");
    expect(paths.filter((path) => path.startsWith("/api/"))).toEqual([]);
  });

  test("with the hub down it shows a page of its own, and it has cached nothing", async ({ hub, launch, page }) => {
    await hub.stop();
    await page.reload();
    await sees(page.getByRole("heading"), "Cadre cannot be reached");
    expect(await page.evaluate(() => caches.keys())).toEqual([]);

    await launch({ env: { CADRE_PORT: new URL(hub.url).port } });
    await page.getByRole("link", { name: "Try again" }).click();
    await composer(page).waitFor();
  });

  test("turned on in Settings, a blocked task becomes a notification that leads to the task", async ({
    hub,
    model,
    page,
    devtools,
    service,
  }) => {
    let device;
    await stubSubscribe(page, (key) => {
      device = service.subscribe(key);
      return device.subscription;
    });
    await page.context().grantPermissions(["notifications"]);
    await page.goto(hub.url + pushSettingsPath);
    await button(page, "Turn on").click();
    await sees(page, "On in this browser");

    await createProject(hub.api);
    model.script("captain", [callsTool("block_task", { reason: "Which colour?" })]);
    await fileTask(hub.api, "Paint the shop");
    const [message] = await service.received(device);
    const shown = await watchNotifications(page);
    await deliver(devtools, hub.url, JSON.stringify(message));
    expect(await shown()).toEqual([{ title: "WEB-1 needs you: Paint the shop", body: "Which colour?" }]);

    await clickNotification(page);
    await page.waitForURL(`${hub.url}/tasks/WEB-1`);
    await sees(page, "Which colour?");

    await page.goto(hub.url + pushSettingsPath);
    await button(page, "Turn off").click();
    await sees(page, "Off in this browser");
    expect(await hub.store.read.pushSubscription.count()).toBe(0);
  });

  test("a push that cannot be read still shows, and no push leads out of Cadre", async ({
    hub,
    model,
    page,
    devtools,
  }) => {
    await page.context().grantPermissions(["notifications"]);
    await page.goto(hub.url + pushSettingsPath);
    const shown = await watchNotifications(page);
    await deliver(devtools, hub.url, JSON.stringify({ title: "Look", address: model.url }));
    await shown();
    await clickNotification(page);
    await page.waitForURL(`${hub.url}/ceo`);

    await deliver(devtools, hub.url, "not JSON");
    expect(await shown(2)).toEqual([{ title: "Cadre needs you", body: "" }]);
  });

  test("Settings asks nothing unprompted, and says why notifications cannot be had", async ({
    hub,
    page,
    devtools,
  }) => {
    const setPermission = (setting) =>
      devtools.send("Browser.setPermission", { permission: { name: "notifications" }, setting, origin: hub.url });
    await stubSubscribe(page, () => Promise.reject(new Error("No push service")));
    await page.goto(hub.url + pushSettingsPath);
    await sees(page, "Off in this browser");
    expect(await page.evaluate(() => Notification.permission)).toBe("default");

    await setPermission("denied");
    await sees(page, "This browser blocks notifications");
    await setPermission("granted");
    await button(page, "Turn on").click();
    await sees(page, "could not reach its push service");

    await page.addInitScript(() => delete window.PushManager);
    await page.reload();
    await sees(page, "Add to Home Screen");

    const insecure = { ...hub, url: hub.url.replace("127.0.0.1", insecureHost) };
    await signIn(page, insecure);
    await page.goto(insecure.url + pushSettingsPath);
    await sees(page, "only over HTTPS");
    expect(await hub.store.read.pushSubscription.count()).toBe(0);
  });
});
