import { useProviders } from "../api/queries.ts";

/** `value` is how an agent names it. */
export type ModelOnOffer = { value: string; id: string; provider: string; isDefault: boolean; hasPrice: boolean };

/** Nothing until the providers have loaded. */
export function useModels(): ModelOnOffer[] | undefined {
  return useProviders().data?.flatMap(({ id: providerId, label: provider, models, defaultModel }) =>
    models.map(({ id, price }) => ({
      value: `${providerId}/${id}`,
      id,
      provider,
      isDefault: id === defaultModel,
      hasPrice: Boolean(price),
    })),
  );
}

export const modelName = (value: string): string => value.slice(value.indexOf("/") + 1);

/** Why an agent with this choice cannot work, if it cannot. */
export function modelProblem(models: ModelOnOffer[] | undefined, value: string | null): string | undefined {
  if (!models || !value) return undefined;
  const model = models.find((candidate) => candidate.value === value);
  if (!model) return `${modelName(value)} is no longer set up. Choose another model.`;
  return model.hasPrice ? undefined : `${model.id} has no price. Give it one in Settings → Models.`;
}
