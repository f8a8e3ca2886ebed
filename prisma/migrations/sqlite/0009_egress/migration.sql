-- CreateTable
CREATE TABLE "Egress" (
    "projectId" TEXT NOT NULL PRIMARY KEY,
    "mode" TEXT NOT NULL,
    "hosts" TEXT NOT NULL,
    "privateHosts" TEXT NOT NULL
);
