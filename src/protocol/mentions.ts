/** Code and addresses, where an @ calls on nobody. A fence that is never closed runs to the end. */
const notSpeech =
  /^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})[\s\S]*?(?:^ {0,3}\1[`~]*[ \t\r]*$|(?![\s\S]))|(?<!`)(`{1,3})(?!`)[\s\S]{1,2000}?(?<!`)\2(?!`)|\b(?:https?:\/\/|www\.)\S+/gm;

/** Not the middle of an e-mail address, nor the start of a package's name or a domain. */
const mention =
  /(?<![\p{Script=Latin}\d@+=\\-]|[a-z\d]_)@([a-z](?:[a-z\d-]{0,38}[a-z\d])?)(?![\p{Script=Latin}\d@]|[./_-][a-z\d])/giu;

/** Not an anchor, as in `page#top` or `[top](#top)`. */
const skillName = /(?<![\w#&/\\]|\]\()#([a-z\d][a-z\d-]{0,63})(?<!-)(?![\p{Script=Latin}\d]|[_-][a-z\d])/giu;

/** A paste may hold thousands, which nobody meant. */
const mostMentions = 100;

function namesIn(text: string, pattern: RegExp): string[] {
  const names: string[] = [];
  for (const [, name = ""] of text.replace(notSpeech, " ").matchAll(pattern)) {
    if (names.push(name.toLowerCase()) >= mostMentions) break;
  }
  return [...new Set(names)];
}

/** The handles that a text calls on, each once, in the order named. */
export const mentionsIn = (text: string): string[] => (text.includes("@") ? namesIn(text, mention) : []);

/** The words that a text marks as `#skill`, whether or not there is such a skill. */
export const skillsNamedIn = (text: string): string[] => (text.includes("#") ? namesIn(text, skillName) : []);
