import { type Draft, notice } from "../chat/entries.ts";
import { catalogueAt, loadSkill } from "../knowledge/skill-catalogue.ts";
import { connectModel } from "../models/active-model.ts";
import { skillsNamedIn } from "../protocol/mentions.ts";
import { skillLimits } from "../protocol/skills.ts";
import { chooserOf } from "./chosen-model.ts";
import { isIncoming, type Logged } from "./history.ts";
import { opening } from "./project-notes.ts";
import { record } from "./record.ts";
import { resultBytesFor, type Tuning } from "./sizing.ts";
import type { Turn } from "./turn.ts";

/** Puts the skills that new messages name as `#skill` into the log, and says whether there were any. */
export async function loadNamedSkills(turn: Turn, entries: Logged[], tuning: Tuning): Promise<boolean> {
  const { ctx } = turn;
  const lookedAt = entries.findLastIndex(({ step, skill }) => step || skill);
  const asked = entries.slice(lookedAt + 1).filter((entry) => isIncoming(entry) && !entry.delegate);
  const names = new Set(asked.flatMap(({ text }) => skillsNamedIn(text)));
  if (names.size === 0) return false;
  const { byName } = await catalogueAt(ctx.store, turn);
  const skills = [...names].flatMap((name) => byName.get(name) ?? []).slice(0, skillLimits.namedInMessage);
  if (skills.length === 0) return false;

  const roomBytes = resultBytesFor(await connectModel(ctx, await chooserOf(ctx.store, turn)), tuning, skills.length);
  const drafts = skills.map(async (skill): Promise<Draft> => {
    const text = opening(await loadSkill(ctx.store.read, skill), roomBytes, `read_skill ${skill.name}`);
    return { ...notice("info", "skill", `Using the skill ${skill.name}`), skill: { name: skill.name, text } };
  });
  await record(turn, await Promise.all(drafts));
  return true;
}
