-- CreateTable
CREATE TABLE "Remote" (
    "projectId" TEXT NOT NULL PRIMARY KEY,
    "location" TEXT NOT NULL,
    "branch" TEXT NOT NULL,
    "delivery" TEXT NOT NULL,
    "apiUrl" TEXT,
    "hasToken" BOOLEAN NOT NULL,
    "connectedBy" TEXT NOT NULL,
    "findings" TEXT NOT NULL,
    "fetchedAt" DATETIME NOT NULL,
    "error" TEXT
);

-- CreateTable
CREATE TABLE "PullRequest" (
    "taskId" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "branch" TEXT NOT NULL,
    "number" INTEGER,
    "isOpen" BOOLEAN NOT NULL DEFAULT true,
    "known" TEXT NOT NULL,
    "pushed" TEXT,
    "clash" TEXT,
    "heard" TEXT NOT NULL DEFAULT '[]'
);

-- CreateIndex
CREATE INDEX "PullRequest_isOpen_idx" ON "PullRequest"("isOpen");

-- CreateIndex
CREATE INDEX "PullRequest_projectId_idx" ON "PullRequest"("projectId");

