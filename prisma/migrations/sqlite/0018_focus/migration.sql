-- CreateTable
CREATE TABLE "Focus" (
    "conversationId" TEXT NOT NULL PRIMARY KEY,
    "actorId" TEXT NOT NULL,
    "requestId" TEXT NOT NULL,
    "earlierMicros" BIGINT NOT NULL DEFAULT 0,
    "source" TEXT NOT NULL,
    "instruction" TEXT NOT NULL,
    "app" TEXT,
    "heldFor" TEXT,
    "rounds" INTEGER NOT NULL DEFAULT 0,
    "roundsLeft" INTEGER NOT NULL,
    "turnId" TEXT,
    "busyRounds" INTEGER NOT NULL DEFAULT 0,
    "fixes" INTEGER NOT NULL DEFAULT 0,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "lastRoundAt" DATETIME,
    "fingerprint" TEXT,
    "startedAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "resumedAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "Focus_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

