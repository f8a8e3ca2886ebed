import { expect } from "vitest";
import { docx, docxOf, wordParagraph, wordRun, xlsx, xlsxOf } from "../support/sample-files.ts";
import { test } from "./support.ts";

test("Excel's numbers read as their cells show them", async ({ read }) => {
  const cases = [
    ["00000", "42", "00042"],
    [0, "4006381333931", "4006381333931"],
    [0, "0.30000000000000004", "0.3"],
    [0, "1.5E-3", "0.0015"],
    [10, "0.1234", "12.34%"],
    ['#,##0.00 "€"', "1234.5", "1,234.50 €"],
    ["#,##0;(#,##0)", "-1200", "(1,200)"],
    [14, "45352", "2024-03-01"],
    [22, "45352.999305555553", "2024-03-01 23:59"],
    ["dd.mm.yyyy", "45352", "01.03.2024"],
    ['yyyy"年"m"月"d"日"', "45352", "2024年3月1日"],
    ["[h]:mm", "1.5", "36:00"],
  ];
  const rows = cases.map(([, value], index) => `<row><c s="${index + 1}"><v>${value}</v></c></row>`).join("");
  const { lines } = await read(xlsxOf({ Numbers: rows }, { formats: cases.map(([format]) => format) }));
  expect(lines).toEqual(["[Sheet: Numbers]\n", ...cases.map(([, , shown]) => `| ${shown} |\n`)]);
});

test("a workbook that counts from 1904 has the same dates and durations", async ({ read }) => {
  const row = '<row><c s="1"><v>43890</v></c><c s="2"><v>1.5</v></c></row>';
  const { text } = await read(xlsxOf({ A: row }, { formats: [14, "[h]:mm"], settings: 'date1904="1"' }));
  expect(text).toContain("| 2024-03-01 | 36:00 |");
});

test("every sheet is read, and cells keep their places however far apart", async ({ read }) => {
  const strings = `<si><t>007</t></si><si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si>
    <si><t>a|b_x000D_\nc &amp; d</t></si>`;
  const sheets = {
    "Q1 & Q2": `<row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1" t="s"><v>1</v></c><c r="F1" s="0"/></row>
      <row r="3" hidden="1"><c r="B3" t="s"><v>2</v></c></row>
      <row r="1048576"><c r="XFD1048576"><v>9</v></c></row>`,
    Формулы: `<row><c><f>1+2</f><v>3</v></c><c t="str"><f>A1</f><v>01</v></c><c t="b"><v>1</v></c>
      <c t="e"><v>#DIV/0!</v></c><c><f>SUM(A1:A2)</f><v/></c></row>`,
  };
  const { text, note } = await read(xlsxOf(sheets, { strings }));

  expect(text).toBe(`[Sheet: Q1 & Q2]
| 007 |  | 東京 |
[Row 3]
|  | a\\|b\\nc & d |
[Row 1048576]
| [Column XFD] 9 |

[Sheet: Формулы]
| 3 | 01 | TRUE | #DIV/0! | =SUM(A1:A2) |
`);
  expect(note).toMatch(/hidden.*without a result/);
});

test("Word keeps its headings, list numbers, tables and notes", async ({ read }) => {
  const item = (text, list, depth = 0) =>
    wordParagraph(text, `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`);
  const level = (depth, style, template) =>
    `<w:lvl w:ilvl="${depth}"><w:start w:val="1"/><w:numFmt w:val="${style}"/><w:lvlText w:val="${template}"/></w:lvl>`;
  const cell = (text, span = 1) => `<w:tc><w:tcPr><w:gridSpan w:val="${span}"/></w:tcPr>${wordParagraph(text)}</w:tc>`;
  const body = [
    wordParagraph("Vertrag", '<w:pStyle w:val="berschrift2"/>'),
    item("Scope", 1),
    `<w:p>${wordRun("Due in ")}<w:del><w:r><w:delText>60</w:delText></w:r></w:del><w:ins>${wordRun("30")}</w:ins>
      ${wordRun(" days")}<w:r><w:footnoteReference w:id="7"/></w:r></w:p>`,
    item("Price", 1),
    item("Net", 1, 1),
    item("Loose", 2),
    item("Afresh", 3),
    `<w:tbl><w:tr>${cell("Both", 2)}${cell("Sum")}</w:tr><w:tr>${cell("007")}${cell("")}${cell("1,50")}</w:tr></w:tbl>`,
  ];
  const parts = {
    styles: '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>',
    numbering: `<w:abstractNum w:abstractNumId="0">${level(0, "decimal", "%1.")}${level(1, "lowerLetter", "%1(%2)")}</w:abstractNum>
      <w:abstractNum w:abstractNumId="1">${level(0, "bullet", "•")}</w:abstractNum>
      <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="1"/></w:num>
      <w:num w:numId="3"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>`,
    footnotes: `<w:footnote w:id="7">${wordParagraph("Calendar days.")}</w:footnote>`,
    header: wordParagraph("Confidential"),
  };

  expect((await read(docxOf(body.join(""), parts))).text.trimEnd().split("\n\n")).toEqual([
    "## Vertrag",
    "1. Scope",
    "Due in 30 days[^1]",
    "2. Price",
    "  2(a) Net",
    "- Loose",
    "1. Afresh",
    "| Both |  | Sum |\n| 007 |  | 1,50 |",
    "[^1]: Calendar days.",
    "[Page header] Confidential",
  ]);
});

test("what is struck out or raised does not read as plain text", async ({ read }) => {
  const run = (style, text) => `<w:r><w:rPr>${style}</w:rPr><w:t>${text}</w:t></w:r>`;
  const runs = [run("<w:strike/>", "99"), wordRun(" 10"), run('<w:vertAlign w:val="superscript"/>', "3")];
  expect((await read(docxOf(`<w:p>${runs.join("")}</w:p>`))).text).toBe("~~99~~ 10^3\n");
});

test("a text box is read once, and a picture is owned up to", async ({ read }) => {
  const box = `<w:txbxContent>${wordParagraph("Boxed")}</w:txbxContent>`;
  const body = `<w:p><w:r><mc:AlternateContent><mc:Choice>${box}<a:blip/></mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r></w:p>`;
  expect(await read(docxOf(body))).toMatchObject({
    text: "Boxed\n[picture]\n",
    note: expect.stringContaining("pictures"),
  });
});

test("keys are masked in documents, across runs, paragraphs and a cell's lines", async ({ read }) => {
  const pem = ["-----BEGIN PRIVATE KEY-----", "MIIE".repeat(16), "-----END PRIVATE KEY-----"];
  expect((await read(docxOf(`<w:p>${wordRun("sk-ant-")}${wordRun("a1B2".repeat(8))}</w:p>`))).text).toBe(
    "[hidden key]\n",
  );
  expect((await read(docx(...pem))).text).toBe("[hidden key]\n");
  expect((await read(xlsx({ A: [[pem.join("\n"), 1]] }))).text).toBe("[Sheet: A]\n| [hidden key] | 1 |\n");
});
