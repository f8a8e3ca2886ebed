-- CreateTable
CREATE TABLE "BoundSecret" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "audience" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hosts" TEXT NOT NULL,
    "hasAccount" BOOLEAN NOT NULL,
    "forCommands" BOOLEAN NOT NULL,
    "keeperId" TEXT NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateIndex
CREATE UNIQUE INDEX "BoundSecret_audience_name_key" ON "BoundSecret"("audience", "name");

