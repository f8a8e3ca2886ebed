-- AlterTable
ALTER TABLE "Entry" ADD COLUMN "abandonedBy" TEXT;
ALTER TABLE "Entry" ADD COLUMN "base" TEXT;
ALTER TABLE "Entry" ADD COLUMN "commit" TEXT;
ALTER TABLE "Entry" ADD COLUMN "lasting" TEXT;

-- AlterTable
ALTER TABLE "Queued" ADD COLUMN "extras" TEXT;

-- AlterTable
ALTER TABLE "Turn" ADD COLUMN "choice" TEXT;

-- CreateTable
CREATE TABLE "Restore" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "conversationId" TEXT NOT NULL,
    "afterSeq" INTEGER NOT NULL,
    "preview" TEXT NOT NULL,
    "lasting" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "Restore_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Delegate" (
    "conversationId" TEXT NOT NULL PRIMARY KEY,
    "threadId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "actorId" TEXT NOT NULL,
    "requestId" TEXT NOT NULL,
    "hop" INTEGER NOT NULL,
    "address" TEXT,
    "outcome" TEXT,
    "startedAt" DATETIME NOT NULL,
    "endedAt" DATETIME,
    CONSTRAINT "Delegate_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Delegate_threadId_fkey" FOREIGN KEY ("threadId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Conversation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "role" TEXT,
    "title" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "agentId" TEXT,
    "audience" TEXT NOT NULL,
    "app" TEXT,
    "roomId" TEXT,
    "slot" TEXT,
    "lastSeq" INTEGER NOT NULL DEFAULT 0,
    "summarySeq" INTEGER,
    "turnId" TEXT,
    "branch" TEXT,
    "checkpoint" TEXT,
    "start" TEXT,
    "base" TEXT,
    "choice" TEXT,
    "needsTitle" BOOLEAN NOT NULL DEFAULT false,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "isHidden" BOOLEAN NOT NULL DEFAULT false,
    "closedAt" DATETIME,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "new_Conversation" ("agentId", "app", "audience", "branch", "checkpoint", "closedAt", "createdAt", "id", "kind", "lastSeq", "projectId", "role", "roomId", "slot", "summarySeq", "title", "turnId") SELECT "agentId", "app", "audience", "branch", "checkpoint", "closedAt", "createdAt", "id", "kind", "lastSeq", "projectId", "role", "roomId", "slot", "summarySeq", "title", "turnId" FROM "Conversation";
DROP TABLE "Conversation";
ALTER TABLE "new_Conversation" RENAME TO "Conversation";
CREATE UNIQUE INDEX "Conversation_slot_key" ON "Conversation"("slot");
CREATE INDEX "Conversation_isHidden_idx" ON "Conversation"("isHidden");
CREATE INDEX "Conversation_audience_kind_id_idx" ON "Conversation"("audience", "kind", "id");
CREATE INDEX "Conversation_kind_projectId_idx" ON "Conversation"("kind", "projectId");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "Restore_conversationId_id_idx" ON "Restore"("conversationId", "id");

-- CreateIndex
CREATE INDEX "Delegate_threadId_conversationId_idx" ON "Delegate"("threadId", "conversationId");

-- CreateIndex
CREATE INDEX "Delegate_outcome_requestId_idx" ON "Delegate"("outcome", "requestId");

-- CreateIndex
CREATE INDEX "Turn_conversationId_id_idx" ON "Turn"("conversationId", "id");

