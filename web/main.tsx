import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queries.ts";
import { App } from "./app.tsx";
import { registerWorker } from "./install/register.ts";
import "./theme.css";

// Some pages load zod, which would otherwise try `eval` and have the page's policy report it.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);

// The app works without it, and the push settings report a failure when it matters.
addEventListener("load", () => registerWorker().catch(() => {}));
