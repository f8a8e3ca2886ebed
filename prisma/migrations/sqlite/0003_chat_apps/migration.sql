-- AlterTable
ALTER TABLE "Conversation" ADD COLUMN "app" TEXT;
ALTER TABLE "Conversation" ADD COLUMN "roomId" TEXT;

-- AlterTable
ALTER TABLE "Project" ADD COLUMN "channelId" TEXT;

-- AlterTable
ALTER TABLE "Queued" ADD COLUMN "address" TEXT;
ALTER TABLE "Queued" ADD COLUMN "context" TEXT;

-- AlterTable
ALTER TABLE "Task" ADD COLUMN "address" TEXT;

-- AlterTable
ALTER TABLE "Turn" ADD COLUMN "address" TEXT;

-- CreateTable
CREATE TABLE "Identity" (
    "app" TEXT NOT NULL,
    "externalId" TEXT NOT NULL,
    "personId" TEXT NOT NULL,
    "name" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,

    PRIMARY KEY ("app", "externalId"),
    CONSTRAINT "Identity_personId_fkey" FOREIGN KEY ("personId") REFERENCES "Person" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "LinkCode" (
    "personId" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    CONSTRAINT "LinkCode_personId_fkey" FOREIGN KEY ("personId") REFERENCES "Person" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Bridge" (
    "app" TEXT NOT NULL PRIMARY KEY,
    "apiUrl" TEXT,
    "assistant" BOOLEAN NOT NULL,
    "coworker" BOOLEAN NOT NULL
);

-- CreateTable
CREATE TABLE "Channel" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "app" TEXT NOT NULL,
    "chatId" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT "Channel_id_fkey" FOREIGN KEY ("id") REFERENCES "Person" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Binding" (
    "channelId" TEXT NOT NULL,
    "topicId" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,

    PRIMARY KEY ("channelId", "topicId"),
    CONSTRAINT "Binding_channelId_fkey" FOREIGN KEY ("channelId") REFERENCES "Channel" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Place" (
    "conversationId" TEXT NOT NULL PRIMARY KEY,
    "app" TEXT NOT NULL,
    "chatId" TEXT NOT NULL,
    "topicId" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "externalId" TEXT,
    "collectedSeq" INTEGER NOT NULL DEFAULT 0,
    "heardAt" DATETIME NOT NULL,
    CONSTRAINT "Place_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Inbox" (
    "position" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "key" TEXT NOT NULL,
    "app" TEXT NOT NULL,
    "chatId" TEXT NOT NULL,
    "topicId" TEXT NOT NULL,
    "threadId" TEXT NOT NULL,
    "messageId" TEXT,
    "status" TEXT NOT NULL,
    "actorId" TEXT,
    "payload" TEXT,
    "tries" INTEGER NOT NULL DEFAULT 0,
    "conversationId" TEXT,
    "entryId" TEXT,
    "seen" TEXT,
    "sentAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "Outbox" (
    "position" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "app" TEXT NOT NULL,
    "chatId" TEXT NOT NULL,
    "topicId" TEXT NOT NULL,
    "threadId" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "fileId" TEXT,
    "buttons" TEXT,
    "conversationId" TEXT,
    "turnId" TEXT,
    "taskKey" TEXT,
    "cardId" TEXT,
    "answers" TEXT,
    "messageIds" TEXT NOT NULL DEFAULT '[]',
    "sentParts" INTEGER NOT NULL DEFAULT 0,
    "version" INTEGER NOT NULL DEFAULT 0,
    "dueAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateIndex
CREATE INDEX "Identity_personId_idx" ON "Identity"("personId");

-- CreateIndex
CREATE UNIQUE INDEX "LinkCode_hash_key" ON "LinkCode"("hash");

-- CreateIndex
CREATE UNIQUE INDEX "Channel_app_chatId_key" ON "Channel"("app", "chatId");

-- CreateIndex
CREATE INDEX "Place_app_chatId_topicId_idx" ON "Place"("app", "chatId", "topicId");

-- CreateIndex
CREATE INDEX "Place_actorId_idx" ON "Place"("actorId");

-- CreateIndex
CREATE UNIQUE INDEX "Inbox_key_key" ON "Inbox"("key");

-- CreateIndex
CREATE INDEX "Inbox_status_app_chatId_position_idx" ON "Inbox"("status", "app", "chatId", "position");

-- CreateIndex
CREATE INDEX "Inbox_app_chatId_createdAt_idx" ON "Inbox"("app", "chatId", "createdAt");

-- CreateIndex
CREATE INDEX "Inbox_app_chatId_messageId_idx" ON "Inbox"("app", "chatId", "messageId");

-- CreateIndex
CREATE INDEX "Inbox_conversationId_position_idx" ON "Inbox"("conversationId", "position");

-- CreateIndex
CREATE INDEX "Inbox_createdAt_idx" ON "Inbox"("createdAt");

-- CreateIndex
CREATE UNIQUE INDEX "Outbox_id_key" ON "Outbox"("id");

-- CreateIndex
CREATE INDEX "Outbox_status_app_chatId_topicId_threadId_position_idx" ON "Outbox"("status", "app", "chatId", "topicId", "threadId", "position");

-- CreateIndex
CREATE INDEX "Outbox_app_chatId_position_idx" ON "Outbox"("app", "chatId", "position");

-- CreateIndex
CREATE INDEX "Outbox_conversationId_position_idx" ON "Outbox"("conversationId", "position");

-- CreateIndex
CREATE INDEX "Outbox_cardId_idx" ON "Outbox"("cardId");

-- CreateIndex
CREATE INDEX "Outbox_dueAt_idx" ON "Outbox"("dueAt");

