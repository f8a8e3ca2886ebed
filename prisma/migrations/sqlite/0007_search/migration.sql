-- AlterTable
ALTER TABLE "Person" ADD COLUMN "landing" TEXT;

-- CreateTable
CREATE TABLE "Searchable" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "kind" TEXT NOT NULL,
    "sourceId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL
);

-- CreateIndex
CREATE UNIQUE INDEX "Searchable_sourceId_seq_kind_key" ON "Searchable"("sourceId", "seq", "kind");

