import type { Outgoing } from "../chat/conversation-state.ts";
import { pickTopic } from "../chat/topic.ts";
import { addToDraft, clearDraft, draftIn } from "./drafts.ts";
import { addReferences, idOf, referencesIn, setReferences } from "./references.ts";
import { restage, setStaged, stagedIn } from "./staged-files.ts";

/** Puts a message back into a composer, after whatever is there already. */
export function giveBack(conversationId: string, { text, files = [], topic, references }: Outgoing): void {
  addToDraft(conversationId, text);
  restage(conversationId, files);
  addReferences(conversationId, references);
  if (topic) pickTopic(topic);
}

export function moveDraft(from: string, to: string): void {
  giveBack(to, { text: draftIn(from), files: stagedIn(from), references: referencesIn(from) });
  clearDraft(from);
  setStaged(from, []);
  setReferences(from, []);
}

/** Undoes `giveBack`, unless the person has changed the text since. */
export function takeAway(conversationId: string, { text, files = [], references = [] }: Outgoing): void {
  if (draftIn(conversationId) !== text) return;
  clearDraft(conversationId);
  const given = references.map(idOf);
  setReferences(
    conversationId,
    referencesIn(conversationId).filter((each) => !given.includes(idOf(each))),
  );
  setStaged(
    conversationId,
    stagedIn(conversationId).filter(({ id }) => !files.some((file) => file.id === id)),
  );
}
