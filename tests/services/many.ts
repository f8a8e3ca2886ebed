import { addSkill } from "../skills/support.ts";
import { FakeService, reader, writer } from "./server.ts";

const wordy = "Finds the records that match, a page at a time, with the fields that were asked for. ".repeat(4);

/** A server with twenty tools of a usual size. */
export const startRoomyService = () =>
  FakeService.start(
    Array.from({ length: 20 }, (_, at) => (at % 2 ? writer : reader)(`tool_${at}`, { description: wordy })),
  );

/** Gives the CEO 100 skills, and 200 tools in ten services. */
export async function addManyAbilities(api, { url }: FakeService) {
  for (let at = 0; at < 100; at++) await addSkill(api, `skill-number-${at}`, { description: wordy });
  for (let at = 0; at < 10; at++) {
    const { id } = await api.post("/api/services", { name: `Service number ${at}`, url });
    await api.put(`/api/services/${id}/switch`, { project: "HQ", isOn: true });
    const { toolCount, problem } = await api.post(`/api/services/${id}/test`);
    if (toolCount !== 20) throw new Error(problem);
  }
}
