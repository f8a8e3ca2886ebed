-- AlterTable
ALTER TABLE "Place" ADD COLUMN "continuesId" TEXT;

