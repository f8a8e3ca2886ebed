import type { Routes } from "./context.ts";

export const overviewRoutes: Routes = async () => {};
