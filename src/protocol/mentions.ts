/** Code and addresses, where an @ calls on nobody. A fence that is never closed runs to the end. */
const notSpeech =
  /^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})[\s\S]*?(?:^ {0,3}\1[`~]*[ \t\r]*$|(?![\s\S]))|(?<!`)(`{1,3})(?!`)[\s\S]{1,2000}?(?<!`)\2(?!`)|\b(?:https?:\/\/|www\.)\S+/gm;

/** Not the middle of an e-mail address, nor the start of a package's name or a domain. */
const mention =
  /(?<![\p{Script=Latin}\d@+=\\-]|[a-z\d]_)@([a-z](?:[a-z\d-]{0,38}[a-z\d])?)(?![\p{Script=Latin}\d@]|[./_-][a-z\d])/giu;

/** A paste may hold thousands, which nobody meant. */
const mostMentions = 100;

/** The handles that a text calls on, each once, in the order named. */
export function mentionsIn(text: string): string[] {
  if (!text.includes("@")) return [];
  const handles: string[] = [];
  for (const [, handle = ""] of text.replace(notSpeech, " ").matchAll(mention)) {
    if (handles.push(handle.toLowerCase()) >= mostMentions) break;
  }
  return [...new Set(handles)];
}
