import { requireAdmin } from "../../access/rights.ts";
import type { CallContext } from "../../models/call-model.ts";
import { ModelFailure } from "../../models/failures.ts";
import { type Found, hasOwnSearch, type SearchCall, searchWithModel } from "../../models/own-search.ts";
import { readProviders } from "../../models/providers.ts";
import type { Actor } from "../../protocol/access.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { WebStatus } from "../../protocol/web.ts";
import { egressOf } from "../../sandbox/egress-policy.ts";
import { findChromium } from "./chromium.ts";
import { askService, type ServiceContext, searchService } from "./search-service.ts";

/** By the provider of the agent's model where that has a search, and else by the service that an admin chose. */
export async function searchWeb(ctx: ServiceContext & CallContext, query: string, call: SearchCall): Promise<Found> {
  if ((await egressOf(ctx.store.read, call.scopes.projectId)).mode !== "public") {
    throw new CadreError(
      "forbidden",
      "This project may not reach the public internet, so it cannot search. An admin can change that under Network in the project's settings.",
    );
  }
  const service = await searchService.get(ctx.store);
  const { kind, label } = call.model.endpoint;
  if (hasOwnSearch(kind) && !service?.forEveryModel) {
    try {
      return await searchWithModel(ctx, query, call);
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error;
      if (!service) throw new CadreError(error.code, `${error.message} ${howToGetOne}`);
    }
  }
  if (!service) throw new CadreError("invalid", `${label} has no web search of its own. ${howToGetOne}`);
  return { hits: await askService(ctx, service, query, call) };
}

const howToGetOne = "An admin can connect SearXNG or Brave Search in Settings → Web. Pages can be read without one.";

export async function getWebStatus(ctx: ServiceContext & { chromium?: string }, actor: Actor): Promise<WebStatus> {
  requireAdmin(actor, "see how the web is searched");
  const providers = await readProviders(ctx.store.read);
  return {
    service: await searchService.get(ctx.store),
    searchingProviders: providers.filter(({ kind }) => hasOwnSearch(kind)).map(({ label }) => label),
    hasChromium: findChromium(ctx.chromium) !== undefined,
  };
}
