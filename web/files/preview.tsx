import { FileQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { isAudio, isImage, mediaTypeOf } from "../../src/protocol/media.ts";
import { threadFileLimits } from "../../src/protocol/thread-file-limits.ts";
import { Code, Pre } from "../markdown/code.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { Empty } from "../ui/states.tsx";
import type { Content } from "./use-content.ts";

const isMarkdown = (path: string): boolean => /\.(md|markdown)$/i.test(path);

/** Whether it looks like anything but its text. */
export const hasPreview = (path: string): boolean => isMarkdown(path) || Boolean(mediaTypeOf(path));

export const languageOf = (path: string): string | undefined => path.split(".").at(-1);

type Props = { path: string; content: Content };

/** `source` is the file's address as `shown`. The hub seals a page or a drawing there, and the frame seals it again. */
export function Preview({ path, content, source }: Props & { source: string }): ReactNode {
  const type = mediaTypeOf(path);
  if (isImage(path)) return <img src={source} alt={path} className="size-full object-scale-down p-6" />;
  if (isAudio(path))
    return (
      <div className="grid h-full place-items-center p-6">
        {/* biome-ignore lint/a11y/useMediaCaption: a workspace's sound comes with none */}
        <audio controls src={source} aria-label={path} className="w-full max-w-md" />
      </div>
    );
  // A frame is made anew for each version, or the Back button would walk through them.
  if (type === "application/pdf")
    return <iframe key={source} src={`${source}#navpanes=0&view=FitH`} title={path} className="size-full" />;
  if (type === "text/html")
    return (
      <div className="flex h-full flex-col">
        <iframe key={source} src={source} title={path} sandbox="" className="min-h-0 flex-1 bg-[#fff]" />
        <p className="border-t px-4 py-1.5 text-xs text-muted">A preview runs no scripts and loads no other files.</p>
      </div>
    );
  if (!isMarkdown(path) || content.text === undefined) return <Source path={path} content={content} />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: without it the keyboard cannot scroll it
    <div tabIndex={0} className="h-full overflow-y-auto p-6 -outline-offset-2 *:mx-auto *:max-w-2xl">
      <Markdown text={content.text.replace(/^\uFEFF/, "")} />
    </div>
  );
}

export function Source({ path, content: { text, size } }: Props): ReactNode {
  if (text === undefined)
    return (
      <Empty
        icon={FileQuestion}
        title={size > threadFileLimits.previewBytes ? "This file is too large to show" : "This file is not text"}
      >
        Download it to open it.
      </Empty>
    );
  return (
    <Pre className="h-full p-4">
      <Code code={text} language={languageOf(path)} />
    </Pre>
  );
}
