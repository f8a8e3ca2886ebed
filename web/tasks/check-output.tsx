import type { ReactNode } from "react";
import { Pre } from "../markdown/code.tsx";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's colour and cursor codes
const terminalCodes = /\u001b\[[0-?]*[ -/]*[@-~]/g;

/** As a terminal would have left it: no codes, and only the last state of a line that was drawn over. */
const asShown = (output: string): string =>
  output
    .replace(terminalCodes, "")
    .split(/\r*\n/)
    .map((line) => line.slice(line.lastIndexOf("\r") + 1))
    .join("\n")
    .trimEnd();

/** It opens at its end, which is where a check says what went wrong. */
export function CheckOutput({ output }: { output: string }): ReactNode {
  return (
    <Pre className="flex max-h-72 flex-col-reverse rounded-lg border bg-panel px-3 py-2 text-ink">
      <span>{asShown(output) || "It printed nothing."}</span>
    </Pre>
  );
}
