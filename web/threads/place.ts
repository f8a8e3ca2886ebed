// A new chat is only a draft until its first message, so that pressing New chat leaves nothing behind.

export const threadPath = (id: string): string => `/threads/${id}`;

/** It stands for the thread in its address, and in whatever this browser keeps for it. */
export const newThreadId = (projectKey = "HQ"): string => `new-${projectKey}`;

/** The hub knows nothing of such a thread, so no route under `/conversations/:id` answers for it. */
export const isNewThread = (id: string): boolean => id.startsWith("new-");

export const projectOfNewThread = (id: string): string => id.slice("new-".length).toUpperCase();
