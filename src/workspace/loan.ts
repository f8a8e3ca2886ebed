import { once } from "node:events";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import type { Target } from "../protocol/egress.ts";
import { CadreError } from "../protocol/errors.ts";
import { isBoundTo, type OpenSecret } from "../protocol/secrets.ts";
import { SecretMask } from "../store/secret-mask.ts";
import { packSizeCap, storePack } from "./checkpoints.ts";
import { GitError, git, spawnGit } from "./git.ts";
import type { Repositories } from "./repositories.ts";

/** The secrets that one sandbox has been given. Any program in it may have them, so all that leaves it passes through here. */
export class Loan {
  readonly secrets: OpenSecret[];
  readonly mask: SecretMask;
  readonly #outputs = new Map<string, ReturnType<SecretMask["stream"]>>();

  constructor(secrets: OpenSecret[]) {
    this.secrets = secrets;
    this.mask = new SecretMask(secrets);
  }

  get environment(): Record<string, string> {
    return Object.fromEntries(
      this.secrets.flatMap(({ name, value, account }) => [
        [name, value],
        ...(account ? [[`${name}_ACCOUNT`, account]] : []),
      ]),
    );
  }

  /** Why the sandbox may not connect to `target`, if it may not. */
  readonly refusalOf = (target: Target): string | undefined => {
    const secret = this.secrets.find((each) => !isBoundTo(each, target));
    return secret && `This sandbox has been given ${secret.name}, so it reaches only ${secret.hosts.join(", ")}.`;
  };

  /** A value may be split between two reads of a background process. */
  maskOutputOf(process: string, output: string, hasEnded: boolean): string {
    const masking = this.#outputs.get(process) ?? this.mask.stream();
    this.#outputs.set(process, masking);
    return masking(output, hasEnded);
  }

  /** The file is refused and not masked, since an edit would write the mask back. */
  requireClean(path: string, content: Buffer): void {
    const name = this.mask.find(content.toString());
    if (name) throw new CadreError("forbidden", `${path} holds the secret ${name}, so it cannot be read or sent.`);
  }

  /** The pack is opened in a repository of its own first, since the project's never lets go of an object. */
  async storePack(repositories: Repositories, repository: string, pack: Readable): Promise<void> {
    const draft = await repositories.draft();
    try {
      const [, id] = (await git(draft, ["index-pack", "--stdin", packSizeCap], { input: pack })).split("\t");
      await this.#requireNoneIn(draft);
      await storePack(repository, createReadStream(join(draft, "objects", "pack", `pack-${id}.pack`)));
    } finally {
      await repositories.discardDraft(draft);
    }
  }

  async #requireNoneIn(repository: string): Promise<void> {
    const child = spawnGit(repository, ["cat-file", "--batch-all-objects", "--batch"]);
    const ended = once(child, "close").catch(() => []);
    let rest = "";
    for await (const piece of child.stdout.setEncoding("utf8")) {
      const text = rest + piece;
      const name = this.mask.find(text);
      if (name) {
        throw new CadreError(
          "invalid",
          `A file holds the secret ${name}. Delete that file or add it to .gitignore, and the rest will be saved.`,
        );
      }
      ({ rest } = this.mask.split(text));
    }
    if ((await ended)[0] !== 0) throw new GitError("The files could not be searched for secrets.");
  }
}
