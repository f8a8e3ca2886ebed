-- AlterTable
ALTER TABLE "Provider" ADD COLUMN "callsAtOnce" INTEGER;

-- AlterTable
ALTER TABLE "Reservation" ADD COLUMN "turnId" TEXT;

-- CreateTable
CREATE TABLE "Budget" (
    "scope" TEXT NOT NULL PRIMARY KEY,
    "limits" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "BudgetAlert" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "text" TEXT NOT NULL,
    "isSpent" BOOLEAN NOT NULL,
    "conversationId" TEXT,
    "told" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Charge" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "costMicros" BIGINT NOT NULL,
    "estimated" BOOLEAN NOT NULL,
    "model" TEXT NOT NULL,
    "unit" TEXT NOT NULL,
    "rates" TEXT NOT NULL,
    "input" INTEGER NOT NULL,
    "cacheRead" INTEGER NOT NULL,
    "cacheWrite" INTEGER NOT NULL,
    "output" INTEGER NOT NULL,
    "projectId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "requestId" TEXT NOT NULL,
    "conversationId" TEXT NOT NULL,
    "turnId" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "day" TEXT NOT NULL
);
INSERT INTO "new_Charge" ("agentId", "cacheRead", "cacheWrite", "conversationId", "costMicros", "createdAt", "estimated", "id", "input", "model", "output", "projectId", "rates", "requestId", "unit", "day") SELECT "agentId", "cacheRead", "cacheWrite", "conversationId", "costMicros", "createdAt", "estimated", "id", "input", "model", "output", "projectId", "rates", "requestId", "unit", substr("createdAt", 1, 10) FROM "Charge";
DROP TABLE "Charge";
ALTER TABLE "new_Charge" RENAME TO "Charge";
CREATE INDEX "Charge_conversationId_turnId_idx" ON "Charge"("conversationId", "turnId");
CREATE INDEX "Charge_day_id_idx" ON "Charge"("day", "id");
CREATE TABLE "new_DailyTotal" (
    "scope" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "projectId" TEXT,
    "day" TEXT NOT NULL,
    "costMicros" BIGINT NOT NULL,
    "estimatedMicros" BIGINT NOT NULL,
    "input" BIGINT NOT NULL,
    "cacheRead" BIGINT NOT NULL,
    "cacheWrite" BIGINT NOT NULL,
    "output" BIGINT NOT NULL,

    PRIMARY KEY ("scope", "day")
);
-- The totals are made again from the ledger, with the new kinds of scope.
WITH "kinds" ("kind") AS (VALUES ('org'), ('project'), ('agent'), ('model'), ('actor'), ('task')),
"scoped" AS (
    SELECT c.*, "kind", "unit" = 'tokens' AS "inTokens", "kind" || CASE "kind"
        WHEN 'org' THEN ''
        WHEN 'project' THEN ':' || "projectId"
        WHEN 'agent' THEN ':' || "agentId"
        WHEN 'model' THEN ':' || "projectId" || ':' || "model"
        WHEN 'actor' THEN ':' || (SELECT "actorId" FROM "Request" WHERE "id" = c."requestId")
        ELSE ':' || (SELECT "taskId" FROM "Run" WHERE "conversationId" = c."conversationId") END AS "scope"
    FROM "Charge" c, "kinds")
INSERT INTO "new_DailyTotal"
SELECT "scope", "kind", CASE WHEN "kind" NOT IN ('org', 'actor') THEN "projectId" END, "day", SUM("costMicros"), SUM("costMicros" * "estimated"),
    SUM("input" * "inTokens"), SUM("cacheRead" * "inTokens"), SUM("cacheWrite" * "inTokens"), SUM("output" * "inTokens")
FROM "scoped" WHERE "scope" IS NOT NULL GROUP BY "scope", "day";
DROP TABLE "DailyTotal";
ALTER TABLE "new_DailyTotal" RENAME TO "DailyTotal";
CREATE INDEX "DailyTotal_kind_day_idx" ON "DailyTotal"("kind", "day");
CREATE TABLE "new_Request" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "actorId" TEXT NOT NULL,
    "spentMicros" BIGINT NOT NULL DEFAULT 0,
    "spentTokens" BIGINT NOT NULL DEFAULT 0,
    "taskCount" INTEGER NOT NULL DEFAULT 0,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "new_Request" ("actorId", "createdAt", "id", "spentMicros", "taskCount") SELECT "actorId", "createdAt", "id", "spentMicros", "taskCount" FROM "Request";
DROP TABLE "Request";
ALTER TABLE "new_Request" RENAME TO "Request";
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "BudgetAlert_told_idx" ON "BudgetAlert"("told");


-- AlterTable
ALTER TABLE "Task" ADD COLUMN "pausedBy" TEXT;

-- CreateIndex
CREATE INDEX "Task_pausedBy_idx" ON "Task"("pausedBy");
