import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Store } from "../store/store.ts";
import { type ProjectWithRoster, projectById, visibleProjects } from "./directory.ts";
import { insertProject } from "./projects.ts";
import { templates } from "./templates.ts";

/** Where a channel's work goes when no project is named: the one that it is linked to, or else one of its own, made now. */
export async function projectOfChannel(store: Store, channel: Actor): Promise<ProjectWithRoster> {
  const projects = await visibleProjects(store, channel);
  const linked = projects.filter(({ channelId }) => channelId !== channel.id);
  if (linked.length > 1)
    throw new CadreError("invalid", `Say which project: ${linked.map(({ key }) => key).join(", ")}.`);
  const known = linked[0] ?? projects[0];
  if (known) return known;

  const id = await store.write(async (tx) => {
    let projectId = (await tx.db.project.findFirst({ where: { channelId: channel.id, trashedAt: null } }))?.id;
    if (!projectId) {
      const stem = /[A-Z][A-Z\d]{2,5}/.exec(channel.name.toUpperCase())?.[0] ?? "CHAT";
      const taken = (await tx.db.project.findMany({ where: { key: { startsWith: stem } } })).map(({ key }) => key);
      // Always numbered, so that it never takes a key that a person would want.
      let number = 1;
      while (taken.includes(stem + number)) number++;
      projectId = await insertProject(
        tx,
        { key: stem + number, name: channel.name, template: "solo", channelId: channel.id },
        templates.solo.agents,
      );
    }
    const member = { projectId, personId: channel.id };
    await tx.db.membership.upsert({ where: { projectId_personId: member }, create: member, update: member });
    return projectId;
  });
  return projectById(store, id);
}
