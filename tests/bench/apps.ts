import { connect, fakes } from "../bridges/connect.ts";
import { held, says } from "../support/model/replies.ts";
import { ScriptedModel } from "../support/model/server.ts";
import { within } from "./rig.ts";
import { median, now, repeat, timed } from "./stats.ts";

/** The fakes and the model share this process's clock, so their own work counts against the hub. */
export async function chatApps(rig) {
  const figures = [];
  for (const [name, start] of Object.entries(fakes)) {
    const [{ hub, api }, app, model] = await Promise.all([rig.newHub(), start(), ScriptedModel.start()]);
    app.limitsRate = false;
    model.keepsRequests = false;
    await api.post("/api/providers", model.provider("openai-compatible", { price: { input: 0.01, output: 0.01 } }));
    const ana = await connect(api, app);
    const dm = app.dm(ana);

    const samples = await repeat(40, async (index) => {
      let askedAt = 0;
      const { reply, release } = held([`First${index}`, " done."]);
      model.otherwise = () => {
        askedAt = now();
        return reply;
      };
      const sentAt = now();
      app.say(dm, ana, "hi");
      const { at } = await app.until(() => app.showings(dm).find(({ text }) => text === `First${index}`));
      release();
      await app.until(() => app.shown(dm).at(-1)?.text === `First${index} done.`);
      return [askedAt - sentAt, at - askedAt];
    });

    // Each reply names what it has heard and no earlier reply has, so together they must name all twenty, in order.
    model.otherwise = ({ messages }) => {
      const marksOf = (role) =>
        messages.flatMap((message) => (message.role === role && message.text.match(/#\d+/g)) || []);
      return says([`Re ${marksOf("user").slice(marksOf("assistant").length).join(" ")}`]);
    };
    const people = await repeat(50, async (index) => {
      const user = app.user(`Person ${index}`);
      await api.post("/api/identities", { app: name, externalId: user.id });
      return [user, app.dm(user)];
    });
    const marks = Array.from({ length: 20 }, (_, index) => `#${index}`);
    const answeredIn = (place) => app.shown(place).flatMap(({ text }) => text.match(/#\d+/g) ?? []);
    const floodMs = await timed(async () => {
      for (const mark of marks) for (const [user, place] of people) app.say(place, user, mark);
      for (const [, place] of people) await app.until(() => answeredIn(place).includes(marks.at(-1)));
    });
    const inOrder = people.filter(([, place]) => answeredIn(place).join() === marks.join()).length * marks.length;

    await hub.kill();
    await Promise.all([app.stop(), model.stop()]);
    figures.push(
      within(`${name}: event to model request, p50`, "ms", median(samples.slice(10).map(([ms]) => ms)), 50),
      within(`${name}: first token to visible text, p50`, "ms", median(samples.slice(10).map(([, ms]) => ms)), 50),
      {
        figure: `${name}: 1,000 messages in 50 chats, answered in order`,
        cadre: `${inOrder} in ${(floodMs / 1000).toFixed(1)} s`,
        target: "all",
        met: inOrder === 1000,
      },
    );
  }
  return figures;
}
