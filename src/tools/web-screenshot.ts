import { z } from "zod";
import { defineTool, everySeat, type Tool, type ToolContext } from "../agent/tool.ts";
import type { Routes } from "../connections/web/browser-proxy.ts";
import { type CameraContext, takeScreenshot } from "../connections/web/camera.ts";
import { serveWorkspace } from "../connections/web/own-site.ts";
import { type Reach, reachOf } from "../connections/web/request.ts";
import { spellHost, type Target, targetOf } from "../protocol/egress.ts";
import { CadreError } from "../protocol/errors.ts";
import { ProjectKey } from "../protocol/org.ts";
import { webLimits } from "../protocol/web.ts";
import type { EgressContext } from "../sandbox/egress-policy.ts";
import { filesFor } from "./scope.ts";
import { isPrivate, proposeAddress, toAddress } from "./web-address.ts";
import { showImage } from "./web-image.ts";

const Shot = z
  .object({
    url: z.string().min(1).optional(),
    path: z.string().min(1).optional().describe("An HTML file or its folder in the workspace, in place of url"),
    project: ProjectKey.optional(),
    device: z.enum(["desktop", "phone"]).optional(),
    screen: z.number().int().min(1).optional().describe("2 is one screen down"),
    fullPage: z.boolean().optional(),
    dark: z.boolean().optional(),
    online: z.boolean().optional().describe("Lets your own site load from the web"),
  })
  .refine(({ url, path }) => !url !== !path, "Give either url or path");
type Shot = z.infer<typeof Shot>;

const loopback = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|::1)$/;

/** Loopback is the sandbox's, apart from the ports that an admin has named on the hub's. */
const isInSandbox = ({ policy, dialler }: Reach, target?: Target): boolean =>
  target !== undefined &&
  loopback.test(target.host) &&
  ![...policy.privateHosts, ...dialler.allowPrivate].includes(spellHost(target));

const addressOf = (given: string): URL => toAddress(given.replace(/^(?=(localhost|127\.0\.0\.1):\d)/, "http://"));

/** An agent's own page could send anything anywhere, so in a private conversation it is offline unless allowed. */
async function routesFor(
  reach: Reach,
  ctx: ToolContext,
  { url: given, path, project, online }: Shot,
): Promise<Routes & { url: URL; name: string }> {
  const outward: Routes["dial"] = (target, signal) => reach.dialler.dial(reach.policy, target, signal);
  const url = given ? addressOf(given) : undefined;
  if (url && !isInSandbox(reach, targetOf(url))) return { url, name: url.hostname, dial: outward };

  const checkout = await filesFor(ctx, project);
  const dial: Routes["dial"] = async (target, signal) => {
    if (isInSandbox(reach, target)) return checkout.connect(target.port, signal);
    if (online || !isPrivate(ctx)) return outward(target, signal);
    throw new CadreError("forbidden", "Your own site is offline here unless you set online.");
  };
  if (url) return { url, name: "localhost", dial };
  const site = await serveWorkspace(checkout, path ?? "");
  return {
    ...site,
    name: decodeURIComponent(site.url.pathname)
      .slice(1)
      .replace(/(\/index)?\.\w+$/, "")
      .replaceAll("/", "-"),
    dial,
  };
}

export const screenshotTool = (parts: CameraContext & EgressContext): Tool =>
  defineTool({
    name: "screenshot",
    description:
      "See how a page looks: one on the web, your dev server at http://localhost:PORT, or a page in the workspace.",
    input: Shot,
    seats: everySeat,
    effect: "reads",
    isOutside: true,
    activity: "Taking a screenshot",
    describe: ({ url, path, device }) => ({
      label: `Looking at ${url ?? path}${device === "phone" ? " on a phone" : ""}`,
    }),
    async propose({ url, path, online }, ctx) {
      const address = url ? addressOf(url) : undefined;
      if (address && !isInSandbox(await reachOf(parts, ctx.project.id), targetOf(address)))
        return proposeAddress(ctx, address);
      if (!online || !isPrivate(ctx)) return undefined;
      return {
        kind: "websites",
        isRisky: true,
        sentence: `Let ${url ?? path} reach the web for a screenshot?`,
        consequence:
          "The page can then load fonts, scripts and images from any public site, and send those sites whatever it holds.",
        action: "Let it",
      };
    },
    async run(ctx, shot) {
      const { device = "desktop", screen = 1, fullPage: isWhole = false, dark: isDark = false } = shot;
      const { url, name, ...routes } = await routesFor(await reachOf(parts, ctx.project.id), ctx, shot);
      const seen = await takeScreenshot(parts, { url: url.href, device, screen, isWhole, isDark }, routes, ctx.signal);
      const whole = seen.isCut ? `the top ${webLimits.screenshot.heightPixels} px` : "the whole page";
      const about = [
        `${JSON.stringify(seen.title)} on a ${device}: ${isWhole ? whole : `screen ${seen.screen} of ${seen.screens}`}.`,
        ...(seen.status >= 400 ? [`The page came with status ${seen.status}.`] : []),
        ...seen.problems,
      ];
      return showImage(ctx, `${name}-${device}.png`, seen.image, about.join("\n"));
    },
  });
