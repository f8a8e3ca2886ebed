import { expect } from "vitest";
import { pdf, pdfJapanese, pdfScan, pdfText, textPdf } from "../support/sample-files.ts";
import { test } from "./support.ts";

test("pages are marked and lines are kept", async ({ read }) => {
  const { text, note } = await read(textPdf("Größe (net)\n1.234,50", `sk-ant-${"a1B2".repeat(8)}`));
  expect([text, note]).toEqual(["[Page 1 of 2]\nGröße (net)\n1.234,50\n\n[Page 2 of 2]\n[hidden key]\n", undefined]);
});

test("a table drawn column by column reads row by row, and an empty cell keeps its place", async ({ read }) => {
  const columns = [
    ["Item", "Rent", "Refund"],
    ["Debit", "900", ""],
    ["Credit", "", "45"],
  ];
  const drawn = columns.flatMap((cells, x) => cells.map((cell, y) => pdfText(cell, 72 + 150 * x, 720 - 14 * y)));
  const [, head, rent, refund] = (await read(pdf([drawn.join("")]))).lines;

  expect([head, rent, refund].map((line) => line.trim().split(/ +/))).toEqual([
    ["Item", "Debit", "Credit"],
    ["Rent", "900"],
    ["Refund", "45"],
  ]);
  expect([rent.indexOf("900"), refund.indexOf("45")]).toEqual([head.indexOf("Debit"), head.indexOf("Credit")]);
});

test("two columns of prose are read one after the other", async ({ read }) => {
  const sentences = Array.from({ length: 20 }, (_, index) => `This is sentence ${index} of a long and wordy article.`);
  const drawn = sentences.map((text, index) => pdfText(text, index < 10 ? 72 : 320, 720 - 12 * (index % 10)));
  expect((await read(pdf([drawn.join("")]))).text.split(/\n+/).slice(1, -1)).toEqual(sentences);
});

test("a page that is turned on its side reads the same", async ({ read }) => {
  const drawn = `0 1 -1 0 612 0 cm ${pdfText("First", 72, 500)}${pdfText("Second", 72, 488)}`;
  expect((await read(pdf([drawn], { page: "/Rotate 90" }))).text).toBe("[Page 1 of 1]\nFirst\nSecond\n");
});

test("Japanese is read where the file only names its character map", async ({ read }) => {
  expect((await read(pdf([pdfJapanese("請求書の合計")]))).text).toBe("[Page 1 of 1]\n請求書の合計\n");
});

test("what was typed into a form is read beside its label", async ({ read }) => {
  const page = "/Annots [<< /Subtype /Widget /FT /Tx /T (name) /V (Ada) /Rect [110 716 300 732] >>]";
  expect((await read(pdf([pdfText("Name:")], { page }))).text).toMatch(/Name: +Ada\n/);
});

test("scanned pages among others are named", async ({ read }) => {
  const { text, note } = await read(pdf([pdfText("Cover"), pdfScan, pdfScan, pdfText("Terms"), pdfScan]));
  expect(text).toContain("[Page 4 of 5]\nTerms\n");
  expect(note).toBe("There is no text on pages 2-3, 5: scanned, pictures or blank.");
});
