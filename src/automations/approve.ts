import { appendEntries, notice, readEntry } from "../chat/entries.ts";
import type { KeyContext } from "../chat/keys.ts";
import type { Actor } from "../protocol/access.ts";
import type { Revision } from "../protocol/automations.ts";
import { CadreError } from "../protocol/errors.ts";
import { requireThread } from "../threads/threads.ts";
import { checkDefinition, writeAutomation } from "./save.ts";

/** Saves the draft in a thread's entry `seq`, exactly as it was shown, and says so in the thread. */
export async function approveDraft(
  { store, vault }: KeyContext,
  actor: Actor,
  id: string,
  seq: number,
): Promise<Revision> {
  const thread = await requireThread(store, actor, id);
  const draft = (await readEntry(store.read, thread.id, seq))?.automation;
  if (!draft || draft.isSaved) throw new CadreError("not_found", "There is no draft there.");
  const before = await store.read.automation.findUnique({ where: { id: draft.id } });
  const checked = await checkDefinition(store, actor, draft.definition, before);
  return store.write(
    async (tx) => {
      const automation = await writeAutomation(tx, vault, actor, draft.id, checked);
      const { title } = automation.definition;
      const text = `The person approved the automation ${JSON.stringify(title)} (${draft.id}), and it is saved.`;
      await appendEntries(tx, thread.id, [
        { ...notice("info", "approved", text), automation, lasting: `Saving the automation “${title}”` },
      ]);
      return automation;
    },
    { once: JSON.stringify([thread.id, "approve", seq]) },
  );
}
