// The one masker. The hub runs it before a text's first write, and the composer before it sends.

export const hiddenKey = "[hidden key]";

/** `place` says where such a key belongs: with a model provider, with a chat app, or nowhere in particular. */
export type FoundKey = { value: string; index: number; kind: string; place: "models" | "chat" | "none" };

type Shape = Pick<FoundKey, "kind" | "place"> & { pattern: RegExp; accepts?(value: string, match: string): boolean };

/** Real keys are random, where a word that merely starts like one has no digit and no capital. */
const looksRandom = (value: string): boolean => /\d/.test(value) || /[a-z][A-Z].*[a-z][A-Z]/.test(value);

const standIn = /^[$%<{[*]|\$\{|\{\{|example|placeholder|change.?me|your[_-]|xxxx|\.\.\.|^pass(word)?$|^secret$/i;

/** A value under a telling name is a key only if it is a literal, and not a name in code, a call or a path. */
function isLiteral(value: string, match: string): boolean {
  const quoted = /["'`]/.test(match.charAt(match.length - value.length - 1));
  const isCode = /^[A-Za-z_]\w*(\??\.[A-Za-z_]\w*)+!?$|[([]|^[a-z]+(_[a-z]+\d{0,3})+$|^[a-z]+([A-Z][a-z]{2,})+\d{0,3}$/;
  const isReference = /^(\.{0,2}\/[\w.-]+\/|~\/|https?:\/\/)|^[A-Z]+\d{0,2}(_[A-Z]*\d{0,3})+$/;
  return /\d/.test(value) && /[a-z]/i.test(value) && !isReference.test(value) && (quoted || !isCode.test(value));
}

/** A key begins a word. In JSON and in addresses, the break before it may be spelt as an escape. */
const word = (pattern: RegExp): RegExp => new RegExp(`(?<![\\w-](?<!\\\\[nrt]|%[\\dA-F]{2}))(${pattern.source})`, "g");

// In each pattern the first group is the key, and ends the match. Every repeat is bounded, so a scan is linear.
const shapes: Shape[] = [
  {
    kind: "private key",
    place: "none",
    pattern:
      /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:[^-]|-(?!----)){40,20000}-----END [A-Z ]{0,40}-----|(?:(?:\s|\\[rn]){1,20}[A-Za-z\d+/=]{16,4000}){1,400}))/g,
    accepts: (value) => /[A-Za-z\d+/]{32}/.test(value),
  },
  { kind: "Anthropic key", place: "models", pattern: word(/sk-ant-[\w-]{20,300}/) },
  { kind: "OpenRouter key", place: "models", pattern: word(/sk-or-[\w-]{20,300}/) },
  {
    kind: "OpenAI key",
    place: "models",
    pattern: word(/sk-[\w-]{20,300}/),
    accepts: (value) => /[A-Z]|[a-z\d]{16}/.test(value) && looksRandom(value),
  },
  { kind: "Google key", place: "models", pattern: word(/AIza[\w-]{30,60}/) },
  { kind: "model key", place: "models", pattern: word(/(?:gsk_|xai-|hf_|pplx-)[A-Za-z\d]{30,120}/) },
  { kind: "Slack token", place: "chat", pattern: word(/(?:xox[abeprs]|xapp)-\d[\w-]{10,250}/) },
  { kind: "Slack webhook", place: "none", pattern: /hooks\.slack\.com\/services\/(T\w{6,20}\/\w{6,20}\/\w{16,40})/g },
  { kind: "Telegram bot token", place: "chat", pattern: /(?<!\d)(\d{6,12}:A[\w-]{32,50})/g },
  { kind: "Discord bot token", place: "chat", pattern: word(/[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,45}/) },
  { kind: "GitHub token", place: "none", pattern: word(/gh[oprsu]_[A-Za-z\d]{30,255}|github_pat_\w{30,255}/) },
  { kind: "GitLab token", place: "none", pattern: word(/glpat-[\w-]{20,120}/) },
  { kind: "npm token", place: "none", pattern: word(/npm_[A-Za-z\d]{36}/) },
  { kind: "AWS key", place: "none", pattern: word(/A[KS]IA[A-Z\d]{16}\b/) },
  { kind: "Stripe key", place: "none", pattern: word(/(?:[rs]k_(?:live|test)|whsec)_[A-Za-z\d]{16,250}/) },
  { kind: "SendGrid key", place: "none", pattern: word(/SG\.[\w-]{16,32}\.[\w-]{30,64}/) },
  { kind: "Cadre key", place: "none", pattern: word(/cadre_[\w-]{43}/) },
  { kind: "token", place: "none", pattern: word(/eyJ[\w-]{8,1000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000}/) },
  {
    kind: "token",
    place: "none",
    pattern: /(?:\bBearer|Authorization["']?: ?["']?(?:Basic|Token)) {1,3}([\w.~+/=-]{16,4000})/gi,
    accepts: (value) => looksRandom(value) && !standIn.test(value),
  },
  {
    kind: "password",
    place: "none",
    pattern: /:\/\/[^\s:/@"']{0,100}:([^\s/"'<>]{3,200})(?=@[\w[])/g,
    accepts: (value) => !standIn.test(value) && !/^\d+[,;?#]/.test(value),
  },
  {
    kind: "key",
    place: "none",
    pattern:
      /(?:(?:api|access|secret|private|client|account)[_ -]?key|secret|token|passw(?:or)?d|[_-]pass)\\?["']? {0,20}[:=;|\t] {0,20}(?:\\?["'`])?([^\s"'`,;|&\\<>]{8,500})/gi,
    accepts: (value, match) => isLiteral(value, match) && !standIn.test(value),
  },
];

/** In the order of the text. Where two shapes overlap, the more particular one counts. */
export function findKeys(text: string): FoundKey[] {
  const found: FoundKey[] = [];
  for (const { pattern, accepts, kind, place } of shapes) {
    for (const { 0: match, 1: matched = "", index } of text.matchAll(pattern)) {
      if (accepts && !accepts(matched, match)) continue;
      found.push({ value: matched.trimEnd(), index: index + match.length - matched.length, kind, place });
    }
  }
  let end = 0;
  return found
    .sort((a, b) => a.index - b.index)
    .filter(({ index, value }) => {
      const isClear = index >= end;
      if (isClear) end = index + value.length;
      return isClear;
    });
}

export function maskKeys(text: string, keys = findKeys(text)): string {
  let masked = "";
  let from = 0;
  for (const { index, value } of keys) {
    masked += text.slice(from, index) + hiddenKey;
    from = index + value.length;
  }
  return masked + text.slice(from);
}
