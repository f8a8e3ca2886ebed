import { LoaderCircle } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ImageBuild, ProjectSandbox, SandboxSettings } from "../../src/protocol/sandbox.ts";
import { api } from "../api/client.ts";
import { useAction, useApi } from "../api/queries.ts";
import { useRights } from "../org/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Actions, Field, Form, TextField } from "../ui/form.tsx";
import { when } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";

type Name = keyof SandboxSettings;

const labels: Record<Name, string> = {
  image: "Image",
  packages: "System packages",
  memoryMiB: "Memory (MiB)",
  cpus: "CPUs",
  processes: "Processes",
};

export function SandboxSection({ projectKey }: { projectKey: string }): ReactNode {
  const path = `/projects/${projectKey}/sandbox`;
  return (
    <Section title="Sandbox" about="What this project's commands run in. An empty field takes the default.">
      <Loaded query={useApi<ProjectSandbox>(path, ["sandbox", "project"])}>
        {(saved) => <Fields key={projectKey} path={path} saved={saved} />}
      </Loaded>
    </Section>
  );
}

/** What is no number is sent as typed, for the hub to refuse by field. */
function asSent(name: string, typed: string): unknown {
  const text = typed.trim();
  if (name === "packages") return text.split(/[\s,]+/).filter(Boolean);
  if (!text) return null;
  return name !== "image" && Number.isFinite(Number(text)) ? Number(text) : text;
}

const inWords = ({ message }: Error): Error =>
  new Error(
    message.replace(/\b(image|packages|memoryMiB|cpus|processes)(\.\d+)?:/g, (_, name: Name) => `${labels[name]}:`),
  );

function Fields({ path, saved }: { path: string; saved: ProjectSandbox }): ReactNode {
  const { isAdmin } = useRights();
  // Only what was edited is sent, so a save never undoes someone else's change to another field.
  const [edits, setEdits] = useState<Partial<Record<Name, string>>>({});
  const save = useAction(
    () =>
      api("PATCH", path, Object.fromEntries(Object.entries(edits).map(([name, text]) => [name, asSent(name, text)]))),
    "sandbox",
  );
  const rebuild = useAction(() => api("POST", `${path}/rebuild`), "sandbox");
  const error = save.error ?? rebuild.error;
  const { build, defaults } = saved;
  const mayRebuild = build && (saved.packages.length > 0 || build.setupCachedAt || build.state === "failed");

  const field = (name: Name): { label: string } & Record<string, unknown> => ({
    label: labels[name],
    value: edits[name] ?? [saved[name] ?? []].flat().join(" "),
    placeholder: name === "packages" ? undefined : String(defaults[name]),
    readOnly: !isAdmin,
    spellCheck: false,
    autoCapitalize: "none",
    "aria-invalid": new RegExp(`\\b${name}(\\.\\d+)?:`).test(save.error?.message ?? "") || undefined,
    onChange({ target }: { target: { value: string } }) {
      save.reset();
      setEdits({ ...edits, [name]: target.value });
    },
  });

  return (
    <Form
      onSubmit={() => save.mutate(undefined, { onSuccess: () => setEdits({}) })}
      error={error && inWords(error)}
      actions={
        isAdmin ? (
          <>
            <Actions action={save} />
            {mayRebuild && (
              <Button className="ml-auto" busy={rebuild.isPending} onClick={() => rebuild.mutate()}>
                {build.state === "failed" ? "Try again" : "Rebuild"}
              </Button>
            )}
          </>
        ) : (
          <p className="text-sm text-muted">Only an admin can change these.</p>
        )
      }
    >
      {saved.engine === "builtin" && <Callout>The built-in engine is in use. These apply once Docker is.</Callout>}
      <Field
        hint="It needs Node 20 or newer, git and bash."
        className="control font-mono text-sm"
        {...field("image")}
      />
      <TextField
        hint="Debian packages, such as ffmpeg libpq-dev. They are installed once, into an image for this project."
        rows={1}
        className="control field-sizing-content resize-none font-mono text-sm"
        {...field("packages")}
      />
      <div className="grid grid-cols-3 items-end gap-3">
        <Field inputMode="numeric" {...field("memoryMiB")} />
        <Field inputMode="decimal" {...field("cpus")} />
        <Field inputMode="numeric" {...field("processes")} />
      </div>
      {build && <Build {...build} />}
    </Form>
  );
}

function Build({ state, detail = "", setupCachedAt }: ImageBuild): ReactNode {
  if (state === "failed") {
    const [summary, ...output] = detail.split("\n\n");
    return (
      <Callout tone="bad">
        <p>{summary}</p>
        {output.length > 0 && <pre className="mt-2 font-mono text-xs whitespace-pre-wrap">{output.join("\n\n")}</pre>}
      </Callout>
    );
  }
  return (
    <output className="flex min-w-0 items-center gap-1.5 text-sm text-muted">
      {state === "building" && <LoaderCircle size={14} className="shrink-0 animate-spin text-accent" />}
      {state === "building" && <span className="truncate">{detail}</span>}
      {state === "missing" && "The image is prepared for the first sandbox that needs it."}
      {state === "ready" &&
        `The image is ready.${setupCachedAt ? ` The set-up command's result is cached (${when(setupCachedAt)}).` : ""}`}
    </output>
  );
}
