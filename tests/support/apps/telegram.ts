import type { FakeApp, Shown } from "./fake-app.ts";
import { createPeople, type People } from "./telegram/people.ts";
import { serve } from "./telegram/server.ts";
import { Refusal } from "./telegram/wire.ts";
import { keyOf, token, World } from "./telegram/world.ts";

/** `world` stages and shows what only Telegram has. */
export type FakeTelegram = FakeApp & People & { world: World };

const copyOf = ({ files, ...rest }: Shown): Shown => ({
  ...structuredClone(rest),
  files: files.map(({ name, data }) => ({ name, data: Buffer.from(data) })),
});

function until<T>(world: World, look: () => T): Promise<NonNullable<T>> {
  const timeout = new Error(`Telegram never saw ${look}`);
  return new Promise((resolve, reject) => {
    const end = (settle: () => void): void => {
      clearTimeout(timer);
      world.watchers.delete(watch);
      settle();
    };
    const watch = (): void => {
      try {
        const found = look();
        if (found) end(() => resolve(found));
      } catch (error) {
        end(() => reject(error));
      }
    };
    const timer = setTimeout(() => end(() => reject(timeout)), 20_000);
    world.watchers.add(watch);
    watch();
  });
}

/** A loopback Bot API, with privacy mode off. */
export async function startTelegram(): Promise<FakeTelegram> {
  const world = new World();
  const { updates } = world;
  const { apiUrl, stop } = await serve(world);

  const doings = {
    ...createPeople(world),
    deleteMessage: (_place, id) => void world.posted.delete(id),
    block(place, blocked = true) {
      world.blocked[blocked ? "add" : "delete"](keyOf(place));
    },
    dropConnection: () => updates.cut(),
    revokeToken() {
      world.isRevoked = true;
      updates.poll?.fail(new Refusal(401, "Unauthorized"));
    },
  } satisfies Partial<FakeApp>;
  // `until` looks again after each of these.
  for (const [name, act] of Object.entries<(...given: never[]) => unknown>(doings)) {
    if (name === "isAcknowledged") continue;
    const watched = (...given: never[]): unknown => {
      world.changed();
      return act(...given);
    };
    Object.assign(doings, { [name]: watched });
  }

  return {
    ...doings,
    world,
    name: "telegram",
    limit: 4096,
    credentials: () => ({ botToken: token, apiUrl }),
    stop,
    until: (look) => until(world, look),
    isConnected: () => updates.poll !== undefined,
    shown: (place) =>
      [...world.posted.values()]
        .filter(({ shown }) => shown.place.id === place.id && shown.place.topicId === place.topicId)
        .map(({ shown }) => copyOf(shown)),
    showings: (place) => world.showings.filter(({ key }) => key === keyOf(place)).map(({ text, at }) => ({ text, at })),
    typings: (place) => world.typings.get(keyOf(place)) ?? 0,

    get losesAcknowledgements() {
      return updates.losesAcknowledgements;
    },
    set losesAcknowledgements(value) {
      updates.losesAcknowledgements = value;
    },
    get troubles() {
      return world.troubles;
    },
    set troubles(value) {
      world.troubles = value;
    },
    get limitsRate() {
      return world.limitsRate;
    },
    set limitsRate(value) {
      world.limitsRate = value;
    },
    get violations() {
      return world.violations;
    },
    set violations(value) {
      world.violations = value;
    },
  };
}
