import type { ReaderJob, Reading } from "../reading.ts";
import { OfficePackage, partOf } from "./office-package.ts";
import { TextOutput } from "./text-output.ts";
import { damaged, Unreadable } from "./unreadable.ts";
import { reasons } from "./unsupported.ts";

/** Any zip. Only its main part tells a document from an archive. */
export async function readOffice(job: ReaderJob): Promise<Reading> {
  const office = await OfficePackage.open(job);
  const main = partOf(await office.relationsOf(""), "officeDocument");
  if (!main) throw job.mediaType === "application/zip" ? new Unreadable(reasons.archive) : damaged();
  if (main.endsWith(".bin")) throw new Unreadable("it is in Excel's binary .xlsb format. Save it as .xlsx or CSV.");
  if (main.startsWith("word/")) return (await import("./word.ts")).readWord(office, main, new TextOutput(job));
  if (main.startsWith("xl/")) return (await import("./excel.ts")).readExcel(office, main, new TextOutput(job));
  throw new Unreadable(main.startsWith("ppt/") ? reasons.slides : reasons.binary);
}
