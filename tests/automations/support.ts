import { eventually } from "../support/threads.ts";

const hoursAhead = 12 - new Date().getUTCHours();

/** It is midday there, so that no day or month ends during a test. These names have their signs reversed. */
export const middayZone = `Etc/GMT${hoursAhead > 0 ? "-" : "+"}${Math.abs(hoursAhead)}`;

export const automate = (api, more = {}) =>
  api.post("/api/automations", {
    project: "WEB",
    title: "Briefing",
    timeZone: middayZone,
    ...(!more.steps && { prompt: "Say what is new." }),
    ...more,
  });

export const pathOf = ({ id }) => `/api/automations/${id}`;

/** Oldest first. */
export const firingsOf = async (api, automation) => (await api.get(`${pathOf(automation)}/firings`)).items.reverse();

/** Its history, once that has exactly these statuses. */
export async function history(api, automation, ...statuses: string[]) {
  let firings;
  return eventually(api, async () => {
    firings = await firingsOf(api, automation);
    return String(firings.map(({ status }) => status)) === String(statuses) && firings;
  }).catch((cause) => Promise.reject(new Error(`Never ${statuses}: ${JSON.stringify(firings)}`, { cause })));
}

export const runNow = (api, automation) => api.post(`${pathOf(automation)}/firings`);

export async function callHook({ webhookUrl }, body?, headers = {}) {
  const response = await fetch(webhookUrl, { method: "POST", body, headers });
  return { status: response.status, ...(await response.json()) };
}

/** As if the hub had not looked since `at`. */
export const dueSince = (store, at: Date, where = {}) =>
  store.write(async (tx) => {
    await tx.db.automation.updateMany({ where, data: { nextRunAt: at } });
    tx.emit({ type: "changed", resource: "automation", id: "" });
  });

/** Brings its single time near, which the API might refuse as past by the time that a slow machine got to it. */
export async function dueSoon(store, { id }) {
  const at = new Date(Date.now() + 300);
  await store.write(({ db }) => db.automation.updateMany({ where: { id }, data: { at } }));
  await dueSince(store, at, { id });
  return at.toISOString();
}

/** Its next time is at least five months off, so that it never fires during a test. */
export const farOff = `0 8 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;
