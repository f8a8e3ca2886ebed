import type { ServerResponse } from "node:http";
import { posix } from "node:path";
import { CadreError } from "../../protocol/errors.ts";
import { atMost } from "../../store/patience.ts";
import type { Checkout } from "../../workspace/checkout.ts";
import { toWorkspacePath } from "../../workspace/paths.ts";
import type { Routes } from "./browser-proxy.ts";

/** Browsers count a name under `localhost` as secure, as the site will be once it is published. */
const origin = "http://workspace.localhost";
const mostFiles = 500;

/** Browsers work out images, fonts and films by themselves. */
const mediaTypes: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".htm": "text/html; charset=utf-8",
  ".css": "text/css",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** The workspace as a static site, and the address in it of `given`: a page, or a folder with an index.html. */
export async function serveWorkspace(checkout: Checkout, given: string): Promise<{ url: URL; serve: Routes["serve"] }> {
  const inTurn = atMost(4);
  const withIndex = (path: string): string => (posix.extname(path) ? path : posix.join(path, "index.html"));
  const page = withIndex(toWorkspacePath(given));
  await checkout.readFile(page);

  // `/style.css` may start from any folder above the page, since any of them may be the site's root.
  const folders = page.split("/").map((_, depth, names) => names.slice(0, depth).join("/"));
  async function answer({ pathname }: URL, response: ServerResponse): Promise<void> {
    for (const folder of folders) {
      if (response.destroyed) return;
      const path = withIndex(posix.join(folder, decodeURIComponent(pathname).slice(1)));
      const bytes = await checkout.readFile(path).catch((error) => {
        if (!(error instanceof CadreError)) throw error;
      });
      if (!bytes) continue;
      const type = mediaTypes[posix.extname(path).toLowerCase()];
      return void response.writeHead(200, type ? { "content-type": type } : {}).end(bytes);
    }
    response.writeHead(404).end();
  }

  let asked = 0;
  return {
    url: new URL(`${origin}/${page.split("/").map(encodeURIComponent).join("/")}`),
    serve(url, response) {
      if (url.origin !== origin) return false;
      if (++asked > mostFiles) response.writeHead(429).end();
      else inTurn(() => answer(url, response)).catch(() => response.destroy());
      return true;
    },
  };
}
