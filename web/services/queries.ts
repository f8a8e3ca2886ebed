import type { UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import type { ServiceChange, ServiceDetails, ServiceSwitch, ServiceTarget } from "../../src/protocol/services.ts";
import { api } from "../api/client.ts";
import { useAction, useList } from "../api/queries.ts";
import { readStoredJson } from "../ui/use-stored.ts";

export const servicesPath = "/settings/services";

export const useSwitches = (target: ServiceTarget): UseQueryResult<ServiceSwitch[]> =>
  useList(`/services/switches?${new URLSearchParams(target)}`, ["service"]);

export const switchService = (id: string, target: ServiceTarget, isOn: boolean): Promise<void> =>
  api("PUT", `/services/${id}/switch`, { ...target, isOn });

export const useChange = (id: string): UseMutationResult<ServiceDetails, Error, ServiceChange> =>
  useAction((change) => api("PATCH", `/services/${id}`, change), "service");

/** Where a new chat's services wait until there is a thread to turn them on for. */
export const earlyServicesKey = (newThreadId: string): string => `services:${newThreadId}`;

/** One that has been removed meanwhile must not hold up the first message. */
export async function switchEarlyServices(newThreadId: string, thread: string): Promise<void> {
  const ids = readStoredJson<string[]>(earlyServicesKey(newThreadId)) ?? [];
  await Promise.allSettled(ids.map((id) => switchService(id, { thread }, true)));
}
