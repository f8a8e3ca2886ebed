import type { ToolGroup } from "../agent/groups.ts";
import type { CameraContext } from "../connections/web/camera.ts";
import type { ServiceContext } from "../connections/web/search-service.ts";
import type { CallContext } from "../models/call-model.ts";
import { pageTools } from "./web-pages.ts";
import { screenshotTool } from "./web-screenshot.ts";
import { searchWebTool } from "./web-search.ts";

export type WebContext = ServiceContext & CallContext & CameraContext;

export const webGroup = (parts: WebContext): ToolGroup => ({
  name: "web",
  summary: "search, read pages, screenshots",
  guide:
    "Read a page before you rely on its snippet. In your reply, link each source that you used, as [title](address). Use addresses exactly as they were given or found: one that you make up may have to wait for the person's approval. Put nothing private in a query or an address. After changing how a page looks, check it with screenshot, on a phone too.",
  tools: [searchWebTool(parts), ...pageTools(parts), screenshotTool(parts)],
});
