// The runner for the built-in engine: a child of the hub, in a folder of its own.
import { join } from "node:path";
import { Checkpoints } from "./checkpoints.ts";
import { interpretedShell } from "./interpreted-shell.ts";
import { serveHub } from "./runner.ts";

const workspace = join(process.cwd(), "workspace");
const checkpoints = new Checkpoints({ workspace, gitDir: join(process.cwd(), "checkpoints"), agentHasGit: false });
const folders = { workspace, attachments: join(process.cwd(), "attachments") };
serveHub(folders, { checkpoints, shell: interpretedShell(folders), writable: [process.cwd()] });
