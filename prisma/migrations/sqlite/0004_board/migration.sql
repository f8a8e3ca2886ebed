-- AlterTable
ALTER TABLE "Agent" ADD COLUMN "model" TEXT;
ALTER TABLE "Agent" ADD COLUMN "removedAt" DATETIME;

-- AlterTable
ALTER TABLE "Conversation" ADD COLUMN "role" TEXT;

-- AlterTable
ALTER TABLE "Queued" ADD COLUMN "about" TEXT;

-- CreateTable
CREATE TABLE "FileShare" (
    "fileId" TEXT NOT NULL,
    "audience" TEXT NOT NULL,

    PRIMARY KEY ("fileId", "audience"),
    CONSTRAINT "FileShare_fileId_fkey" FOREIGN KEY ("fileId") REFERENCES "File" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Label" (
    "taskId" TEXT NOT NULL,
    "name" TEXT NOT NULL,

    PRIMARY KEY ("taskId", "name"),
    CONSTRAINT "Label_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Activity" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "taskId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "fields" TEXT NOT NULL,
    "unread" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "Activity_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Trial" (
    "projectId" TEXT NOT NULL PRIMARY KEY,
    "commands" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "passed" BOOLEAN NOT NULL,
    "output" TEXT NOT NULL,
    CONSTRAINT "Trial_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Project" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "key" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "template" TEXT NOT NULL,
    "channelId" TEXT,
    "brief" TEXT NOT NULL DEFAULT '',
    "review" TEXT NOT NULL DEFAULT 'none',
    "reviewer" TEXT,
    "check" TEXT,
    "setup" TEXT,
    "trashedAt" DATETIME,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "new_Project" ("channelId", "createdAt", "id", "key", "name", "template") SELECT "channelId", "createdAt", "id", "key", "name", "template" FROM "Project";
DROP TABLE "Project";
ALTER TABLE "new_Project" RENAME TO "Project";
CREATE UNIQUE INDEX "Project_key_key" ON "Project"("key");
CREATE TABLE "new_Run" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "taskId" TEXT NOT NULL,
    "conversationId" TEXT NOT NULL,
    "windowSeq" INTEGER NOT NULL DEFAULT 0,
    CONSTRAINT "Run_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Run_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);
INSERT INTO "new_Run" ("conversationId", "id", "taskId") SELECT "conversationId", "id", "taskId" FROM "Run";
DROP TABLE "Run";
ALTER TABLE "new_Run" RENAME TO "Run";
CREATE UNIQUE INDEX "Run_conversationId_key" ON "Run"("conversationId");
CREATE INDEX "Run_taskId_idx" ON "Run"("taskId");
CREATE TABLE "new_Task" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "key" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "title" TEXT NOT NULL,
    "description" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "stage" TEXT,
    "priority" INTEGER NOT NULL DEFAULT 1,
    "attachments" TEXT,
    "assigneeId" TEXT NOT NULL,
    "parentId" TEXT,
    "author" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "requestId" TEXT NOT NULL,
    "hop" INTEGER NOT NULL,
    "originId" TEXT,
    "address" TEXT,
    "note" TEXT,
    "workId" TEXT,
    "reviewId" TEXT,
    "startFrom" TEXT,
    "submitted" TEXT,
    "summary" TEXT,
    "agentApproved" BOOLEAN NOT NULL DEFAULT false,
    "personApproved" BOOLEAN NOT NULL DEFAULT false,
    "checked" TEXT,
    "rounds" INTEGER NOT NULL DEFAULT 0,
    "idleTurns" INTEGER NOT NULL DEFAULT 0,
    "tries" INTEGER NOT NULL DEFAULT 0,
    "outages" INTEGER NOT NULL DEFAULT 0,
    "retryAt" DATETIME,
    "skipsTrial" BOOLEAN NOT NULL DEFAULT false,
    "pullRequest" TEXT,
    "commit" TEXT,
    "revertedBy" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "Task_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Task_assigneeId_fkey" FOREIGN KEY ("assigneeId") REFERENCES "Agent" ("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    CONSTRAINT "Task_parentId_fkey" FOREIGN KEY ("parentId") REFERENCES "Task" ("id") ON DELETE SET NULL ON UPDATE CASCADE
);
INSERT INTO "new_Task" ("actorId", "address", "assigneeId", "attachments", "author", "commit", "createdAt", "description", "hop", "id", "key", "note", "number", "originId", "projectId", "requestId", "status", "title", "updatedAt") SELECT "actorId", "address", "assigneeId", "attachments", "author", "commit", "createdAt", "description", "hop", "id", "key", "note", "number", "originId", "projectId", "requestId", "status", "title", "updatedAt" FROM "Task";
DROP TABLE "Task";
ALTER TABLE "new_Task" RENAME TO "Task";
CREATE UNIQUE INDEX "Task_key_key" ON "Task"("key");
CREATE INDEX "Task_projectId_id_idx" ON "Task"("projectId", "id");
CREATE INDEX "Task_projectId_status_priority_id_idx" ON "Task"("projectId", "status", "priority", "id");
CREATE INDEX "Task_projectId_status_updatedAt_id_idx" ON "Task"("projectId", "status", "updatedAt", "id");
CREATE INDEX "Task_status_priority_id_idx" ON "Task"("status", "priority", "id");
CREATE INDEX "Task_status_updatedAt_id_idx" ON "Task"("status", "updatedAt", "id");
CREATE INDEX "Task_stage_idx" ON "Task"("stage");
CREATE INDEX "Task_retryAt_idx" ON "Task"("retryAt");
CREATE INDEX "Task_revertedBy_idx" ON "Task"("revertedBy");
CREATE INDEX "Task_parentId_idx" ON "Task"("parentId");
CREATE INDEX "Task_assigneeId_status_idx" ON "Task"("assigneeId", "status");
CREATE UNIQUE INDEX "Task_projectId_number_key" ON "Task"("projectId", "number");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "Label_name_idx" ON "Label"("name");

-- CreateIndex
CREATE INDEX "Activity_taskId_id_idx" ON "Activity"("taskId", "id");

-- CreateIndex
CREATE INDEX "Activity_taskId_unread_idx" ON "Activity"("taskId", "unread");

-- Each task goes on in its latest run, and a software team's work is reviewed.
UPDATE "Task" SET "workId" = (SELECT "conversationId" FROM "Run" WHERE "taskId" = "Task"."id" ORDER BY "id" DESC LIMIT 1);
UPDATE "Task" SET "summary" = "note" WHERE "status" = 'done';
UPDATE "Project" SET "review" = 'agent', "reviewer" = 'qa' WHERE "template" = 'software';
