import type { Reading } from "../reading.ts";
import { general, type NumberFormat, readNumberFormats } from "./excel-formats.ts";
import { type OfficePackage, partOf } from "./office-package.ts";
import { type TextOutput, tableRow } from "./text-output.ts";
import { damaged } from "./unreadable.ts";
import { child, type Element, isOn } from "./xml.ts";

/** More empty cells than this in a row are not drawn; the next cell names its column instead. */
const longestGap = 50;

type Workbook = { strings: string[]; formats: NumberFormat[]; hasUncalculated: boolean };

/** Every sheet as a table of what its cells show. */
export async function readExcel(office: OfficePackage, main: string, output: TextOutput): Promise<Reading> {
  const relations = await office.relationsOf(main);
  const outline = await office.elements(main, "workbookPr", "sheet");
  const countsFrom1904 = outline.some(({ attributes }) => isOn(attributes.date1904));
  const formats = await readNumberFormats(office, partOf(relations, "styles"), countsFrom1904);
  const book: Workbook = { strings: [], formats, hasUncalculated: false };
  await office.visit(partOf(relations, "sharedStrings"), ["si"], (item) => book.strings.push(stringOf(item)));

  const sheets = outline.filter(({ name }) => name === "sheet");
  if (sheets.length === 0) throw damaged();
  let hasHidden = false;
  for (const [index, { attributes: sheet }] of sheets.entries()) {
    const part = relations.find(({ id }) => id === sheet.id)?.target;
    if (sheet.id && !part) throw damaged();
    output.write(
      `${index > 0 ? "\n" : ""}[Sheet: ${sheet.name}${/hidden/i.test(sheet.state ?? "") ? " (hidden)" : ""}]\n`,
    );
    let [rowNumber, lastWritten] = [0, 0];
    await office.visit(part, ["col", "row"], (element) => {
      hasHidden ||= isOn(element.attributes.hidden);
      if (element.name === "col") return;
      rowNumber = Number(element.attributes.r ?? rowNumber + 1);
      const cells = cellsOf(element, book);
      if (cells.length === 0) return;
      output.write(`${rowNumber === lastWritten + 1 ? "" : `[Row ${rowNumber}]\n`}${tableRow(cells)}\n`);
      lastWritten = rowNumber;
    });
  }
  return output.end(
    hasHidden && "Rows or columns that are hidden or filtered out in Excel are included.",
    book.hasUncalculated && "Some formulas were saved without a result, and are shown as written.",
  );
}

/** From column A to the last cell that shows anything. */
function cellsOf(row: Element, book: Workbook): string[] {
  const cells: string[] = [];
  let [column, lastShown] = [0, 0];
  for (const cell of row.children) {
    if (cell.name !== "c") continue;
    const letters = /^[A-Z]{1,3}/.exec(cell.attributes.r ?? "")?.[0];
    column = letters ? [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) : column + 1;
    const text = shownIn(cell, book);
    if (text === "") continue;
    const gap = column - lastShown - 1;
    if (gap > longestGap && letters) cells.push(`[Column ${letters}] ${text}`);
    else cells.push(...Array(Math.max(0, gap)).fill(""), text);
    lastShown = column;
  }
  return cells;
}

function shownIn(cell: Element, book: Workbook): string {
  const { t: type, s: style = 0 } = cell.attributes;
  const value = child(cell, "v")?.text ?? "";
  if (type === "inlineStr") return stringOf(child(cell, "is"));
  if (type === "str") return unescaped(value);
  if (value === "") {
    const formula = child(cell, "f");
    book.hasUncalculated ||= Boolean(formula);
    return formula ? `=${formula.text}` : "";
  }
  if (type === "s") return book.strings[Number(value)] ?? "";
  if (type === "b") return isOn(value) ? "TRUE" : "FALSE";
  // Errors and ISO dates are already as people read them.
  if (Number.isNaN(Number(value))) return value;
  const show = book.formats[Number(style)] ?? general;
  return show === general && /^\d{16,}$/.test(value) ? value : show(Number(value));
}

/** Plain or in styled runs. The pronunciation that Japanese Excel stores beside it is left out. */
function stringOf(item: Element | undefined): string {
  const pieces = item?.children.map((each) =>
    each.name === "r" ? child(each, "t") : each.name === "t" ? each : undefined,
  );
  return unescaped(pieces?.map((piece) => piece?.text ?? "").join("") ?? "");
}

function unescaped(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}
