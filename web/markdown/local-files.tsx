import { createContext, Fragment, type ReactNode, useContext } from "react";
import { isAudio, isImage } from "../../src/protocol/media.ts";
import { workspacePath } from "../../src/protocol/runner.ts";
import type { FileAddress } from "../files/addresses.ts";
import { useExists } from "../files/use-exists.ts";
import { WithSettingsLinks } from "../ui/settings-links.tsx";

/**
 * The files that Markdown may point at, from `folder`. In a thread each path is checked, so a mere mention of one can
 * be a link too. Elsewhere only what was written as a link is.
 */
export type LocalFiles = { threadId?: string; folder: string; addressOf: FileAddress; open(path: string): void };

export const LocalFilesContext = createContext<LocalFiles | null>(null);

const mostPathChars = 300;

function decoded(href: string): string {
  try {
    return decodeURIComponent(href);
  } catch {
    return href;
  }
}

/** From the workspace's root. Nothing for an address elsewhere, or a path that leaves the workspace. */
function resolve(folder: string, written: string): string | undefined {
  const given = written.replace(/(:\d+){1,2}$/, "");
  if (!given || given.length > mostPathChars || /^([a-z][a-z\d+.-]*:|\/\/)/i.test(given)) return undefined;
  const names = given.startsWith("/") ? [] : folder.split("/").filter(Boolean);
  for (const name of given.replace(`${workspacePath}/`, "").split("/")) {
    if (name === "..") {
      if (!names.pop()) return undefined;
    } else if (name && name !== ".") names.push(name);
  }
  return names.join("/") || undefined;
}

type Props = { written: string; as: "mention" | "link" | "image"; children: ReactNode };

/** A link to a file, with a player for a sound, or the picture itself. If there is no such file, just `children`. */
export function LocalFile(props: Props): ReactNode {
  const files = useContext(LocalFilesContext);
  const { written, as, children } = props;
  const path = files && resolve(files.folder, as === "mention" ? written : decoded(written.replace(/[?#].*/s, "")));
  if (!files || !path || (as === "mention" && !files.threadId)) return children;
  return <Checked {...props} files={files} path={path} />;
}

function Checked({ files, path, as, children }: Props & { files: LocalFiles; path: string }): ReactNode {
  if (!useExists(files.threadId, path) && files.threadId) return children;
  const source = files.addressOf(path, { shown: "true" });
  const isPicture = as === "image" && isImage(path);
  return (
    <>
      <a
        href={files.addressOf(path)}
        title={path}
        className="link"
        onClick={(event) => {
          event.preventDefault();
          files.open(path);
        }}
      >
        {isPicture ? (
          <img src={source} alt={path} loading="lazy" className="inline-block max-h-96 max-w-full rounded-lg border" />
        ) : (
          <LocalFilesContext value={null}>{children}</LocalFilesContext>
        )}
      </a>
      {isAudio(path) && (
        // biome-ignore lint/a11y/useMediaCaption: a workspace's sound comes with none
        <audio
          controls
          preload="metadata"
          src={source}
          aria-label={path}
          className="my-0.5 ml-1.5 inline-block h-8 w-64 max-w-full align-middle"
        />
      )}
    </>
  );
}

/** Code that could be a path: it has a folder or an extension, or is a name such as Makefile. */
export function CodeSpan({ text }: { text: string }): ReactNode {
  const code = <code>{text}</code>;
  if (!/[./]|^[A-Z]\w+$/.test(text) || /[=;{}<>|*"]/.test(text)) return code;
  return (
    <LocalFile written={text} as="mention">
      {code}
    </LocalFile>
  );
}

/** A whole word that ends in an extension. */
const pathInWords = /(?<![\p{L}\p{N}_./:@-])([\p{L}\p{N}_./-]{1,300}\.[a-z][a-z\d]{0,7})(?![\p{L}\p{N}_/@-])/iu;

export function Words({ text }: { text: string }): ReactNode {
  if (!useContext(LocalFilesContext)?.threadId) return <WithSettingsLinks text={text} />;
  return text.split(pathInWords).map((piece, index) => (
    <Fragment key={String(index)}>
      {index % 2 === 0 ? (
        <WithSettingsLinks text={piece} />
      ) : (
        <LocalFile written={piece} as="mention">
          {piece}
        </LocalFile>
      )}
    </Fragment>
  ));
}
