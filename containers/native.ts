// The runner for a container. The hub passes this bundle to `node -e`, so an image needs only Node, git and bash.
import { access } from "node:fs";
import { attachmentsPath, workspacePath } from "../src/protocol/runner.ts";
import { Checkpoints } from "./checkpoints.ts";
import { nativeShell } from "./native-shell.ts";
import { LocalProxy } from "./proxy.ts";
import { serveHub } from "./runner.ts";

// An agent's `pkill node` should not end its own sandbox.
process.title = "cadre-runner";
delete process.env.CADRE_RUNNER;
// Node starts its file threads on first use, and aborts if commands have left no room for them by then.
access("/", () => {});

const checkpoints = new Checkpoints({ workspace: workspacePath, gitDir: "/var/tmp/.checkpoints", agentHasGit: true });
const shell = nativeShell(workspacePath, "/var/tmp/home");
const folders = { workspace: workspacePath, attachments: attachmentsPath };
void LocalProxy.listen().then((proxy) =>
  serveHub(folders, { checkpoints, shell, proxy, writable: ["/var/tmp", "/tmp"] }),
);
