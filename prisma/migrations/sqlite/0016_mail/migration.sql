-- CreateTable
CREATE TABLE "Mailbox" (
    "personId" TEXT NOT NULL PRIMARY KEY,
    "account" TEXT NOT NULL,
    "review" BOOLEAN NOT NULL DEFAULT true,
    CONSTRAINT "Mailbox_personId_fkey" FOREIGN KEY ("personId") REFERENCES "Person" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Email" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "conversationId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "personId" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "version" INTEGER NOT NULL DEFAULT 1,
    "from" TEXT NOT NULL,
    "to" TEXT NOT NULL,
    "cc" TEXT NOT NULL,
    "bcc" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "body" TEXT NOT NULL,
    "references" TEXT,
    "edited" TEXT NOT NULL DEFAULT '',
    "isHeld" BOOLEAN NOT NULL DEFAULT false,
    "problem" TEXT,
    "url" TEXT,
    "sentAt" DATETIME,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "Email_conversationId_seq_fkey" FOREIGN KEY ("conversationId", "seq") REFERENCES "Entry" ("conversationId", "seq") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE INDEX "Email_status_personId_conversationId_idx" ON "Email"("status", "personId", "conversationId");

-- CreateIndex
CREATE UNIQUE INDEX "Email_conversationId_seq_key" ON "Email"("conversationId", "seq");

