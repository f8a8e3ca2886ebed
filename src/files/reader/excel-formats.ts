import { format, getFormatFromId, getFormatInfo, isValidFormat } from "numfmt";
import type { OfficePackage } from "./office-package.ts";

/** Shows a number as a cell's style has it. */
export type NumberFormat = (value: number) => string;

/** Excel shows these in the order of the reader's own country, which the file does not record. */
const unambiguous: Record<string, string> = { "m/d/yyyy": "yyyy-mm-dd", "m/d/yyyy h:mm": "yyyy-mm-dd hh:mm" };
const daysFrom1900To1904 = 1462;

/** All 15 digits that Excel keeps, where a narrow column would show 1.23457E+12. The digits past those are noise. */
export const general: NumberFormat = (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));

/** By the index of each cell style. */
export async function readNumberFormats(
  office: OfficePackage,
  styles: string | undefined,
  countsFrom1904: boolean,
): Promise<NumberFormat[]> {
  const lists = await office.elements(styles, "numFmts", "cellXfs");
  const listed = (name: string): Record<string, string>[] =>
    lists.find((list) => list.name === name)?.children.map(({ attributes }) => attributes) ?? [];
  const custom = new Map(listed("numFmts").map(({ numFmtId, formatCode }) => [numFmtId, formatCode]));

  return listed("cellXfs").map(({ numFmtId = "0" }) => {
    const builtIn = getFormatFromId(Number(numFmtId));
    const pattern = custom.get(numFmtId) ?? unambiguous[builtIn] ?? builtIn;
    if (/^(general|@|)$/i.test(pattern) || !isValidFormat(pattern)) return general;
    const shift = countsFrom1904 && getFormatInfo(pattern).type.startsWith("date") ? daysFrom1900To1904 : 0;
    return (value) => format(pattern, value + shift, { throws: false }).trim();
  });
}
