import { fileURLToPath } from "node:url";

// Both `src/` and the bundled `dist/` lie directly under the package's root.
const fromRoot = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** The files that ship beside the hub's code. */
export const shipped = {
  manifest: fromRoot("package.json"),
  migrations: fromRoot("prisma/migrations/sqlite"),
  reader: fromRoot("dist/reader/main.js"),
  camera: fromRoot("dist/camera.js"),
  runners: fromRoot("dist/containers"),
  web: fromRoot("dist/web"),
};
