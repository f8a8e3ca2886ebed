-- CreateTable
CREATE TABLE "SandboxSettings" (
    "projectId" TEXT NOT NULL PRIMARY KEY,
    "image" TEXT,
    "memoryMiB" INTEGER,
    "cpus" REAL,
    "processes" INTEGER,
    "packages" TEXT NOT NULL
);

