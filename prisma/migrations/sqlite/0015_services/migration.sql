-- CreateTable
CREATE TABLE "Service" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "slug" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "sharing" TEXT NOT NULL,
    "address" TEXT,
    "command" TEXT,
    "version" INTEGER NOT NULL DEFAULT 1,
    "changes" TEXT NOT NULL DEFAULT 'ask',
    "rules" TEXT NOT NULL DEFAULT '[]',
    "listing" TEXT,
    "toolCount" INTEGER,
    "problem" TEXT,
    "needsSignIn" BOOLEAN NOT NULL DEFAULT false
);

-- CreateTable
CREATE TABLE "ServiceUse" (
    "targetId" TEXT NOT NULL,
    "serviceId" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "threadId" TEXT,

    PRIMARY KEY ("targetId", "serviceId"),
    CONSTRAINT "ServiceUse_serviceId_fkey" FOREIGN KEY ("serviceId") REFERENCES "Service" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "ServiceUse_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "ServiceUse_threadId_fkey" FOREIGN KEY ("threadId") REFERENCES "Conversation" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE UNIQUE INDEX "Service_slug_key" ON "Service"("slug");

-- CreateIndex
CREATE INDEX "ServiceUse_serviceId_threadId_idx" ON "ServiceUse"("serviceId", "threadId");

-- CreateIndex
CREATE INDEX "ServiceUse_projectId_idx" ON "ServiceUse"("projectId");

-- CreateIndex
CREATE INDEX "ServiceUse_threadId_idx" ON "ServiceUse"("threadId");

