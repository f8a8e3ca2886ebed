import { addManyAbilities, startRoomyService } from "../services/many.ts";
import { ScriptedModel } from "../support/model/server.ts";
import { against, within } from "./rig.ts";
import { median, repeat } from "./stats.ts";
import { talker } from "./talker.ts";

/** The bytes of a first request, in a thread so that it has no history. */
async function firstRequestBytes(api) {
  const model = await ScriptedModel.start();
  model.otherwise = { text: "Hello." };
  const provider = await api.post("/api/providers", model.provider());
  await api.put("/api/models/default", { providerId: provider.id, model: model.models[0] });
  const { id } = await api.post("/api/conversations", { kind: "thread" });
  await (await talker(api, id))();
  await model.stop();
  return Buffer.byteLength(model.requests.find(({ tools }) => tools.length > 0).raw);
}

/** One hub with 100 skills and 200 MCP tools, and one with none. */
export async function manyAbilities(rig) {
  const service = await startRoomyService();
  const hubs = [await rig.newHub({ CADRE_ALLOW_PRIVATE: service.host }), await rig.newHub()];
  await addManyAbilities(hubs[0].api, service);
  const [toFull, toBare] = await Promise.all(hubs.map(({ api }) => talker(api, "ceo")));
  // Taken in turns, so that both meet the same noise. The first fifty warm them up.
  const pairs = (await repeat(150, async () => [await toFull(), await toBare()])).slice(50);
  const [full, bare] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  const growth = (await firstRequestBytes(hubs[0].api)) - (await firstRequestBytes(hubs[1].api));
  await Promise.all(hubs.map(({ hub }) => hub.kill()));
  service.stop();
  return [
    within("first request's growth, 100 skills and 200 tools", "KB", growth / 1000, 4),
    against("first token, 100 skills and 200 tools, p50", "ms", full, bare, { atMost: 1.2 }),
  ];
}
