import type { Proposal, ToolContext } from "../agent/tool.ts";

/** Work that someone else's words set going: a focus's round, or any run of an automation that a webhook or a task can fire. */
async function isStrangersWork({ store: { read }, origin }: ToolContext): Promise<boolean> {
  const { requestId } = origin.cause;
  const request = await read.request.findUnique({ where: { id: requestId } });
  if (!request?.automationId)
    return (await read.focus.count({ where: { conversationId: origin.conversationId, turnId: origin.turnId } })) > 0;
  // Its runs share a thread, so one by the clock has read the last call's body too.
  return (await read.automation.count({ where: { id: request.automationId, secretHash: null, onTask: null } })) === 0;
}

/** Such work has a network and nobody watching, so a planted line could otherwise send the mailbox anywhere. */
export async function proposeReadingMail(_: unknown, ctx: ToolContext): Promise<Proposal | undefined> {
  if (!(await isStrangersWork(ctx))) return undefined;
  return {
    kind: "mail",
    isRisky: true,
    sentence: "Read your e-mail",
    action: "Read it",
    consequence:
      "This work has read text from outside, which may be where the idea came from. It could pass on what it finds.",
  };
}
