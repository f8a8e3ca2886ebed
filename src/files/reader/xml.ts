import { Parser } from "htmlparser2";

/** Names have no prefix, since writers choose their own. */
export type Element = { name: string; attributes: Record<string, string>; children: Element[]; text: string };

const local = (name: string): string => name.slice(name.indexOf(":") + 1);

/** Streams a document, holding only the outermost element with one of these names that is being visited. */
export async function visitElements(
  chunks: AsyncIterable<string>,
  names: string[],
  visit: (element: Element) => void,
): Promise<void> {
  const open: Element[] = [];
  // Office repeats a drawing's text in a `Fallback`, for older programs.
  let fallbacks = 0;
  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        const name = local(tag);
        if (name === "Fallback") fallbacks++;
        if (fallbacks > 0 || (open.length === 0 && !names.includes(name))) return;
        for (const key in attributes) if (key.includes(":")) attributes[local(key)] = attributes[key] ?? "";
        const element = { name, attributes, children: [], text: "" };
        open.at(-1)?.children.push(element);
        open.push(element);
      },
      ontext(text) {
        const element = open.at(-1);
        if (element && fallbacks === 0) element.text += text;
      },
      onclosetag(tag) {
        if (fallbacks > 0) {
          if (local(tag) === "Fallback") fallbacks--;
          return;
        }
        const element = open.pop();
        if (element && open.length === 0) visit(element);
      },
    },
    { xmlMode: true },
  );
  for await (const chunk of chunks) parser.write(chunk);
  parser.end();
}

export function child(parent: Element | undefined, name: string): Element | undefined {
  return parent?.children.find((each) => each.name === name);
}

/** The outermost descendants with this name. */
export function descendants(parent: Element, name: string): Element[] {
  return parent.children.flatMap((each) => (each.name === name ? [each] : descendants(each, name)));
}

/** Word states most settings as `<name val="…"/>`. */
export function setting(parent: Element | undefined, name: string): string | undefined {
  return child(parent, name)?.attributes.val;
}

export const isOn = (value: string | undefined): boolean => value === "1" || value === "true";
