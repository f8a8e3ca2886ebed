-- AlterTable
ALTER TABLE "Entry" ADD COLUMN "newsFrom" TEXT;

-- AlterTable
ALTER TABLE "Person" ADD COLUMN "approvalSeconds" INTEGER;
ALTER TABLE "Person" ADD COLUMN "approvals" TEXT;

-- AlterTable
ALTER TABLE "Reservation" ADD COLUMN "unit" TEXT;

-- AlterTable
ALTER TABLE "Task" ADD COLUMN "attachments" TEXT;

-- AlterTable
ALTER TABLE "Turn" ADD COLUMN "approvals" TEXT;

-- CreateTable
CREATE TABLE "RoomMember" (
    "conversationId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,

    PRIMARY KEY ("conversationId", "agentId"),
    CONSTRAINT "RoomMember_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Participant" (
    "conversationId" TEXT NOT NULL,
    "personId" TEXT NOT NULL,
    "readSeq" INTEGER NOT NULL DEFAULT 0,
    "approvals" TEXT,

    PRIMARY KEY ("conversationId", "personId"),
    CONSTRAINT "Participant_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Participant_personId_fkey" FOREIGN KEY ("personId") REFERENCES "Person" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Card" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "conversationId" TEXT NOT NULL,
    "turnId" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "status" TEXT NOT NULL,
    "grant" TEXT,
    "calls" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    CONSTRAINT "Card_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Attachment" (
    "conversationId" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "fileId" TEXT NOT NULL,
    "messageId" TEXT NOT NULL,

    PRIMARY KEY ("conversationId", "path"),
    CONSTRAINT "Attachment_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Attachment_fileId_fkey" FOREIGN KEY ("fileId") REFERENCES "File" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "PushSubscription" (
    "endpoint" TEXT NOT NULL PRIMARY KEY,
    "credentialId" TEXT NOT NULL,
    "p256dh" TEXT NOT NULL,
    "auth" TEXT NOT NULL,
    CONSTRAINT "PushSubscription_credentialId_fkey" FOREIGN KEY ("credentialId") REFERENCES "Credential" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "File" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "size" INTEGER NOT NULL,
    "mediaType" TEXT NOT NULL,
    "uploaderId" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "Memory" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "scope" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "callId" TEXT,
    "updatedAt" DATETIME NOT NULL
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Agent" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "handle" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "instructions" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "enabled" BOOLEAN NOT NULL DEFAULT true,
    CONSTRAINT "Agent_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);
INSERT INTO "new_Agent" ("handle", "id", "instructions", "name", "position", "projectId", "summary") SELECT "handle", "id", "instructions", "name", "position", "projectId", "summary" FROM "Agent";
DROP TABLE "Agent";
ALTER TABLE "new_Agent" RENAME TO "Agent";
CREATE UNIQUE INDEX "Agent_projectId_handle_key" ON "Agent"("projectId", "handle");
CREATE TABLE "new_Conversation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "agentId" TEXT,
    "audience" TEXT NOT NULL,
    "slot" TEXT,
    "lastSeq" INTEGER NOT NULL DEFAULT 0,
    "summarySeq" INTEGER,
    "turnId" TEXT,
    "branch" TEXT,
    "checkpoint" TEXT,
    "closedAt" DATETIME,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "new_Conversation" ("agentId", "audience", "branch", "checkpoint", "closedAt", "createdAt", "id", "kind", "lastSeq", "projectId", "slot", "title", "turnId") SELECT "agentId", "audience", "branch", "checkpoint", "closedAt", "createdAt", "id", "kind", "lastSeq", "projectId", "slot", "title", "turnId" FROM "Conversation";
DROP TABLE "Conversation";
ALTER TABLE "new_Conversation" RENAME TO "Conversation";
CREATE UNIQUE INDEX "Conversation_slot_key" ON "Conversation"("slot");
CREATE INDEX "Conversation_audience_kind_id_idx" ON "Conversation"("audience", "kind", "id");
CREATE INDEX "Conversation_kind_projectId_idx" ON "Conversation"("kind", "projectId");
CREATE TABLE "new_Queued" (
    "position" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "conversationId" TEXT NOT NULL,
    "kind" TEXT NOT NULL DEFAULT 'message',
    "agentId" TEXT,
    "actorId" TEXT NOT NULL,
    "requestId" TEXT NOT NULL,
    "hop" INTEGER NOT NULL,
    "delivery" TEXT NOT NULL,
    "approvals" TEXT,
    "author" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "clientId" TEXT,
    "attachments" TEXT,
    "keys" TEXT,
    CONSTRAINT "Queued_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);
INSERT INTO "new_Queued" ("actorId", "agentId", "author", "clientId", "conversationId", "delivery", "hop", "id", "position", "requestId", "text") SELECT "actorId", "agentId", "author", "clientId", "conversationId", "delivery", "hop", "id", "position", "requestId", "text" FROM "Queued";
DROP TABLE "Queued";
ALTER TABLE "new_Queued" RENAME TO "Queued";
CREATE UNIQUE INDEX "Queued_id_key" ON "Queued"("id");
CREATE INDEX "Queued_conversationId_position_idx" ON "Queued"("conversationId", "position");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "Card_conversationId_status_idx" ON "Card"("conversationId", "status");

-- CreateIndex
CREATE INDEX "Card_status_expiresAt_idx" ON "Card"("status", "expiresAt");

-- CreateIndex
CREATE INDEX "Card_turnId_idx" ON "Card"("turnId");

-- CreateIndex
CREATE INDEX "Attachment_conversationId_messageId_idx" ON "Attachment"("conversationId", "messageId");

-- CreateIndex
CREATE INDEX "Attachment_fileId_idx" ON "Attachment"("fileId");

-- CreateIndex
CREATE INDEX "PushSubscription_credentialId_idx" ON "PushSubscription"("credentialId");

-- CreateIndex
CREATE INDEX "Memory_scope_id_idx" ON "Memory"("scope", "id");

