import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { encodingByMark } from "../../protocol/byte-order-mark.ts";
import type { ReaderJob, Reading } from "../reading.ts";
import { TextOutput } from "./text-output.ts";
import { Unreadable } from "./unreadable.ts";

const sliceBytes = 1024 * 1024;

/** Text, code and CSV, as they were written. */
export async function readPlainText(job: ReaderJob): Promise<Reading> {
  const bytes = await readFile(job.original);
  const encoding = encodingByMark(bytes) ?? (isUtf8(bytes) ? "utf-8" : "windows-1252");
  // Western words never hold four accented letters in a row, where most words of any other script would.
  if (encoding === "windows-1252" && /[\x81-\xff]{5}|[\xc0-\xff]{4}/.test(bytes.toString("latin1", 0, sliceBytes))) {
    throw new Unreadable(
      'it is not valid UTF-8, and does not name its encoding. Save it as UTF-8 (in Excel, "CSV UTF-8"), then attach that.',
    );
  }
  const decoder = new TextDecoder(encoding);
  const output = new TextOutput(job);
  // Without `stream`, some versions of Node read Windows-1252 as Latin-1 and lose the euro sign.
  for (let at = 0; at < bytes.length; at += sliceBytes)
    output.write(decoder.decode(bytes.subarray(at, at + sliceBytes), { stream: true }));
  output.write(decoder.decode());
  return output.end(
    encoding === "windows-1252" &&
      "It is not UTF-8, and was read as Windows-1252 (Western European). If letters look wrong, it needs saving as UTF-8.",
  );
}
