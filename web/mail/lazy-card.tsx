import { lazily } from "../shell/lazily.tsx";

export const LazyEmailCard = lazily(async () => (await import("./email-card.tsx")).EmailCard);
