// The one masker. The hub runs it before a text's first write, and the composer before it sends.

export const hiddenKey = "[hidden key]";

/** `place` says where such a key belongs: with a model provider, with a chat app, or nowhere in particular. */
export type FoundKey = { value: string; index: number; kind: string; place: "models" | "chat" | "none" };

type Shape = Pick<FoundKey, "kind" | "place"> & { pattern: RegExp; accepts?(value: string): boolean };

/** Real keys are random, where a word that merely starts like one has no digit and no capital. */
const looksRandom = (value: string): boolean => /\d/.test(value) || /[a-z][A-Z].*[a-z][A-Z]/.test(value);

const standIn = /^[$%<{[*]|\$\{|\{\{|example|placeholder|change.?me|your[_-]|xxxx|\.\.\.|^pass(word)?$|^secret$/i;

/** Whether most of its letters make words, as those of a name in code do. A random run of letters makes few. */
function isWordy(value: string): boolean {
  const words = (value.match(/[A-Za-z][a-z]{2,}|[A-Z]{4,}(?![a-z])/g) ?? []).filter((word) => /[aeiouy]/i.test(word));
  return words.join("").length >= 0.7 * value.replace(/[^a-z]/gi, "").length && (value.match(/\d+/g) ?? []).length <= 2;
}

const reference = /^(\.{0,2}\/[\w.-]+\/|~\/|https?:\/\/|0x[\da-f]{1,16}$)/i;

/** Under a telling name, what is in quotes is a key unless it only points at one. */
const isLiteral = (value: string): boolean =>
  /\d/.test(value) &&
  /[a-z]/i.test(value) &&
  !reference.test(value) &&
  !standIn.test(value) &&
  !/^[A-Z]+\d{0,2}(_[A-Z]*\d{0,3})+$/.test(value);

/** Without quotes it may also be code: a call, a member, or a name of several words. */
function isBareLiteral(value: string): boolean {
  const isName = /^[\w$#.?!:-]+$/.test(value) && /[_.-]|.[A-Z]/.test(value) && isWordy(value);
  return isLiteral(value) && !isName && !/[([]|^[a-z_]\w*(\??\.[a-z_#]\w*)+$/i.test(value);
}

/** A key begins a word, though an escape, a terminal's colour or Markdown's emphasis may stand right before it. */
const word = (pattern: RegExp): RegExp =>
  new RegExp(String.raw`(?<![\w-](?<!\\[nrt]|%[\dA-F]{2}|\[[\d;]{0,20}[mK]|(?<!\w)_{1,2}))(${pattern.source})`, "g");

const tellingName = "(?:(?:api|access|secret|private|client|account)[_ -]?key|secret|token|passw(?:or)?d|pwd|_pass)";
const assigns = String.raw`\\?["'*]{0,2}(?:: ?\w{3,6} ?=| {0,20}(?::=|=>|[:=：])\*{0,2}) {0,20}`;

/** Between a private key's lines, however it is quoted, joined or numbered. Nothing but the key may be hidden with it. */
const betweenLines = String.raw`(?:[\s"',]|\\[rn]|\+ |\d{1,5}[\t:]){1,40}`;
const privateKey = new RegExp(
  String.raw`(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:${betweenLines}(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]{1,100}){0,4}` +
    String.raw`(?:(?:${betweenLines})?[A-Za-z\d+/=]{16,8000}){1,300}(?:(?:${betweenLines}[A-Za-z\d+/=]{1,15}){0,2}(?:${betweenLines})?-----END [A-Z ]{0,40}-----)?)`,
  "g",
);

// In each pattern the first group is the key, and ends the match. Every repeat is bounded, so a scan is linear.
const shapes: Shape[] = [
  { kind: "private key", place: "none", pattern: privateKey },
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
  { kind: "token", place: "none", pattern: word(/(?:ya29\.|shp(?:at|ss)_|dop_v1_|pypi-AgE)[\w-]{30,1000}/) },
  {
    kind: "Discord webhook",
    place: "none",
    pattern: /discord(?:app)?\.com\/api\/webhooks\/\d{15,22}\/([\w-]{50,100})/g,
  },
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
    pattern: new RegExp(String.raw`${tellingName}${assigns}\\?["'\`]([^\s"'\`\\]{8,500})`, "gi"),
    accepts: isLiteral,
  },
  {
    kind: "key",
    place: "none",
    pattern: new RegExp(String.raw`${tellingName}${assigns}([^\s"'\`,;|&\\<>)}]{8,500})`, "gi"),
    accepts: isBareLiteral,
  },
  {
    // In a table the name must be all of its cell.
    kind: "key",
    place: "none",
    pattern: new RegExp(String.raw`(?:^|[;|,\t]) ?${tellingName} ?[;|\t] ?([^\s"',;|]{8,500})`, "gim"),
    accepts: isBareLiteral,
  },
  {
    // Anything long and random is a key if it comes right after such a word, even in a sentence.
    kind: "key",
    place: "none",
    pattern:
      /(?:key(?<=\w[_ -]?key)(?<!(?:public|cache|primary|foreign|idempotency|sort|object|issue|the)[_ -]?key)(?:_base)?|token|secret|password)(?: is|[\s"'*`:=：,]){1,6}(?:base64:)?([\w+/-]{20,500}={0,2})(?![\w(.]\w)/gi,
    accepts: (value) =>
      (value.match(/\d+/g) ?? []).length >= 3 &&
      isLiteral(value) &&
      !isWordy(value) &&
      !/^[\da-f]{8}(-[\da-f]{4}){3}-|\d{4}-\d\d-\d\d/i.test(value),
  },
];

/** In the order of the text. Where two shapes overlap, the more particular one counts. */
export function findKeys(text: string): FoundKey[] {
  const found: FoundKey[] = [];
  for (const { pattern, accepts, kind, place } of shapes) {
    // Most texts hold no key, and `matchAll` copies its pattern each time.
    if (text.search(pattern) < 0) continue;
    for (const { 0: match, 1: matched = "", index } of text.matchAll(pattern)) {
      if (accepts && !accepts(matched)) continue;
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
