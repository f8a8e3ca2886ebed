-- AlterTable
ALTER TABLE "Conversation" ADD COLUMN "automationId" TEXT;

-- AlterTable
ALTER TABLE "Person" ADD COLUMN "timeZone" TEXT;

-- AlterTable
ALTER TABLE "Request" ADD COLUMN "automationId" TEXT;
ALTER TABLE "Request" ADD COLUMN "rootId" TEXT;

-- CreateTable
CREATE TABLE "Relay" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "conversationId" TEXT NOT NULL,
    "personId" TEXT NOT NULL,
    "app" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "files" TEXT NOT NULL,
    "cardId" TEXT,
    CONSTRAINT "Relay_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Automation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "authorId" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "steps" TEXT NOT NULL,
    "cron" TEXT,
    "at" DATETIME,
    "timeZone" TEXT NOT NULL,
    "secretHash" TEXT,
    "onTask" TEXT,
    "app" TEXT,
    "isPaused" BOOLEAN NOT NULL DEFAULT false,
    "pauseNote" TEXT,
    "owesNote" BOOLEAN NOT NULL DEFAULT false,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "nextRunAt" DATETIME,
    "lastStatus" TEXT,
    "lastRunAt" DATETIME,
    "threadId" TEXT,
    "threadDay" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "Automation_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Automation_authorId_fkey" FOREIGN KEY ("authorId") REFERENCES "Person" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Firing" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "automationId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "dueAt" DATETIME NOT NULL,
    "isCatchUp" BOOLEAN NOT NULL DEFAULT false,
    "skipped" INTEGER NOT NULL DEFAULT 0,
    "outside" TEXT,
    "cause" TEXT,
    "steps" TEXT,
    "step" INTEGER NOT NULL DEFAULT 0,
    "requestId" TEXT,
    "hop" INTEGER NOT NULL DEFAULT 0,
    "conversationId" TEXT,
    "seq" INTEGER,
    "messageId" TEXT,
    "cardId" TEXT,
    "note" TEXT,
    "startedAt" DATETIME,
    "endedAt" DATETIME,
    CONSTRAINT "Firing_automationId_fkey" FOREIGN KEY ("automationId") REFERENCES "Automation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "TaskEvent" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "taskId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "detail" TEXT,
    "requestId" TEXT NOT NULL,
    "hop" INTEGER NOT NULL,
    CONSTRAINT "TaskEvent_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE UNIQUE INDEX "Automation_secretHash_key" ON "Automation"("secretHash");

-- CreateIndex
CREATE INDEX "Automation_nextRunAt_idx" ON "Automation"("nextRunAt");

-- CreateIndex
CREATE INDEX "Automation_projectId_id_idx" ON "Automation"("projectId", "id");

-- CreateIndex
CREATE INDEX "Automation_authorId_id_idx" ON "Automation"("authorId", "id");

-- CreateIndex
CREATE INDEX "Automation_onTask_idx" ON "Automation"("onTask");

-- CreateIndex
CREATE INDEX "Automation_owesNote_idx" ON "Automation"("owesNote");

-- CreateIndex
CREATE INDEX "Firing_automationId_id_idx" ON "Firing"("automationId", "id");

-- CreateIndex
CREATE INDEX "Firing_automationId_status_idx" ON "Firing"("automationId", "status");

-- CreateIndex
CREATE INDEX "Firing_automationId_endedAt_idx" ON "Firing"("automationId", "endedAt");

-- CreateIndex
CREATE INDEX "Firing_status_id_idx" ON "Firing"("status", "id");

-- CreateIndex
CREATE UNIQUE INDEX "Firing_automationId_key_key" ON "Firing"("automationId", "key");

