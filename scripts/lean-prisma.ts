import { readFile } from "node:fs/promises";
import type { Plugin } from "esbuild";

const edgeTable = "let i=this.#i(),o={};";

/**
 * Each Prisma client keeps thousands of tables with a few numeric keys, which V8 lays out as long, nearly empty arrays:
 * 13 MB a client, and more with every model. One very large key makes V8 use a dictionary. They are only looked up by key.
 */
export const leanPrisma: Plugin = {
  name: "lean-prisma",
  setup(build) {
    build.onLoad({ filter: /@prisma[\\/]client[\\/]runtime[\\/]client\.js$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      if (!source.includes(edgeTable))
        throw new Error("Prisma has changed. See whether lean-prisma.ts is still needed.");
      return { contents: source.replaceAll(edgeTable, edgeTable.replace("{}", `{${2 ** 30}:void 0}`)) };
    });
  },
};
