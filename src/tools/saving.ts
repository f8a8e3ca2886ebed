import type { ToolContext, ToolResult } from "../agent/tool.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Checkout } from "../workspace/checkout.ts";

/** Makes a checkpoint. `unsaved` tells the agent of work that it does not hold. */
export async function checkpoint(
  { origin }: ToolContext,
  checkout: Checkout,
): Promise<{ commit?: string; ignored?: string; unsaved?: string }> {
  try {
    const { commit, ignored, tooLarge } = await checkout.save(`Checkpoint by ${origin.author.name}`);
    const unsaved =
      tooLarge &&
      `NOT saved, being past the limit of ${limits.checkpoint.newBytes / 2 ** 20} MiB: ${tooLarge}. Delete that or add it to .gitignore.`;
    return { commit, ignored, unsaved };
  } catch (error) {
    if (!(error instanceof CadreError)) throw error;
    return { unsaved: error.message };
  }
}

/** For a call that may have changed files: its result gains the checkpoint, and a word on whatever will not be kept. */
export async function withCheckpoint(ctx: ToolContext, checkout: Checkout, result: ToolResult): Promise<ToolResult> {
  const { commit, ignored, unsaved } = await checkpoint(ctx, checkout);
  const notes = [ignored && `Not kept, as dependencies, in a submodule or by .gitignore: ${ignored}`, unsaved].flatMap(
    (note) => (note ? `\n[${note}]` : []),
  );
  return { ...result, commit, failed: result.failed || Boolean(unsaved), text: result.text + notes.join("") };
}
