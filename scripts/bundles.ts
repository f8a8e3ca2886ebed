import type { BuildOptions } from "esbuild";
import { leanPrisma } from "./lean-prisma.ts";

const forNode: BuildOptions = { bundle: true, platform: "node", target: "node20", logLevel: "warning" };

/** One bundle starts several times faster than the thousands of files in it. */
export const bundles: BuildOptions[] = [
  {
    ...forNode,
    entryPoints: { cadre: "src/cli/main.ts" },
    outdir: "dist",
    format: "esm",
    splitting: true,
    minifyWhitespace: true,
    // These load native code or their own files from where they are installed.
    external: [
      "better-sqlite3",
      "dockerode",
      "sharp",
      "just-bash",
      "grammy",
      "@slack/*",
      "discord.js",
      "@prisma/client/runtime/query_compiler_*",
    ],
    plugins: [leanPrisma],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  },
  {
    ...forNode,
    entryPoints: ["containers/native.ts"],
    outfile: "dist/containers/native.cjs",
    format: "cjs",
    minify: true,
  },
  {
    ...forNode,
    entryPoints: ["containers/builtin.ts", "containers/interpreter.ts"],
    outdir: "dist/containers",
    format: "esm",
    packages: "external",
  },
  {
    ...forNode,
    entryPoints: ["src/files/reader/main.ts", "src/files/reader/worker.ts"],
    outdir: "dist/reader",
    format: "esm",
    splitting: true,
    packages: "external",
  },
  {
    ...forNode,
    entryPoints: ["src/connections/web/camera-main.ts"],
    outfile: "dist/camera.js",
    format: "esm",
    packages: "external",
  },
  // PDFs in Chinese, Japanese and Korean often name a standard character map, and unpdf comes without them.
  {
    entryPoints: ["node_modules/pdfjs-dist/cmaps/*.bcmap", "node_modules/pdfjs-dist/cmaps/LICENSE"],
    outdir: "dist/reader/cmaps",
    loader: { ".bcmap": "copy", "": "copy" },
    bundle: true,
    logLevel: "warning",
  },
];
