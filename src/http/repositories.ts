import type { Routes } from "./context.ts";

export const repositoryRoutes: Routes = async () => {};
