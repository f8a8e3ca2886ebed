import { type ReactNode, useState } from "react";
import type { ShownFile } from "../../src/protocol/cards.ts";
import type { ListedFile, SkillFileText } from "../../src/protocol/skills.ts";
import { spelt } from "../../src/protocol/spelt.ts";
import { useApi } from "../api/queries.ts";
import { Pre } from "../markdown/code.tsx";
import { fileSize } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";

const frame = "divide-y overflow-hidden rounded-lg border text-sm";

/** A file's text as it is, since Markdown would hide comments that an agent reads. */
function Text({ text }: { text: string }): ReactNode {
  return (
    <Pre className="max-h-72 border-t bg-panel px-3 py-2 whitespace-pre-wrap! wrap-anywhere">
      {spelt(text.replaceAll("\r\n", "\n")) || "(empty)"}
    </Pre>
  );
}

function FetchedText({ address }: { address: string }): ReactNode {
  return <Loaded query={useApi<SkillFileText>(address, ["skill"])}>{({ text }) => <Text text={text} />}</Loaded>;
}

type RowProps = { file: { path: string; size: number }; startsOpen: boolean; children: ReactNode };

function Row({ file: { path, size }, startsOpen, children }: RowProps): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const heading = (
    <>
      <span className="font-mono text-xs wrap-anywhere">{path}</span>
      <span className="float-right pl-3 text-xs leading-5 text-muted">
        {!children && "Not text · "}
        {fileSize(size)}
      </span>
    </>
  );
  if (!children) return <li className="py-1.5 pr-3 pl-7">{heading}</li>;
  return (
    <li>
      <details open={startsOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="px-3 py-1.5 -outline-offset-2 hover:bg-wash">{heading}</summary>
        {isOpen && children}
      </details>
    </li>
  );
}

/** Each file's text is fetched from under `at` when it is opened. */
export function FileList({
  files,
  at,
  opensFirst,
}: {
  files: ListedFile[];
  at: string;
  opensFirst: boolean;
}): ReactNode {
  return (
    <ul aria-label="Files" className={frame}>
      {files.map((file, index) => (
        <Row key={file.path} file={file} startsOpen={opensFirst && index === 0}>
          {file.isText && <FetchedText address={`${at}/file?${new URLSearchParams({ path: file.path })}`} />}
        </Row>
      ))}
    </ul>
  );
}

/** The files that a card carries. */
export function CardFiles({ files, opensFirst }: { files: ShownFile[]; opensFirst: boolean }): ReactNode {
  return (
    <ul aria-label="Files" className={frame}>
      {files.map((file, index) => (
        <Row key={file.path} file={file} startsOpen={opensFirst && index === 0}>
          {file.text !== undefined && <Text text={file.text} />}
        </Row>
      ))}
    </ul>
  );
}
