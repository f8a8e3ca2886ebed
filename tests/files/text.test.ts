import { expect } from "vitest";
import { test } from "./support.ts";

const table = 'Umsatz 2024\n\nArtikel;Preis;Nr\n"Käse; alt";1.234,50 €;007\n';
const scripts = `${table}東京;Москва;القاهرة 😀\n`;
const key = `sk-ant-api03-${"a1B2".repeat(20)}`;
const privateKey = `-----BEGIN PRIVATE KEY-----\n${`${"MIIE".repeat(16)}\n`.repeat(50)}-----END PRIVATE KEY-----`;

test.for([
  ["UTF-8", Buffer.from(scripts)],
  ["a byte-order mark and Windows line ends", Buffer.from(`\ufeff${scripts.replaceAll("\n", "\r\n")}`)],
  ["old Mac line ends and none at the end", Buffer.from(scripts.trimEnd().replaceAll("\n", "\r"))],
  ["UTF-16", Buffer.from(`\ufeff${scripts}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${scripts}`, "utf16le").swap16()],
])("a table saved with %s reads as it was written", async ([, bytes], { read }) => {
  const { text, note } = await read(bytes);
  expect([text, note]).toEqual([scripts, undefined]);
});

test("Windows-1252 is read, with a note that it was assumed", async ({ read }) => {
  const { text, note } = await read(Buffer.from(table.replace("€", "\x80"), "latin1"));
  expect([text, note]).toEqual([table, expect.stringContaining("Windows-1252")]);
});

test.for([
  ["Windows-1251", "c8ecff3bd1f3ecece00d0a"],
  ["GBK", "d0d5c3fb2cbdf0b6ee0d0a"],
  ["Shift_JIS", "8e8196bc2c8be08a7a0d0a82a082e882aa82c682a40d0a"],
])("%s is refused with the way to save it, rather than misread", async ([, hex], { read }) => {
  expect((await read(Buffer.from(hex, "hex"))).reason).toContain("CSV UTF-8");
});

test("a stray NUL does not make a text binary", async ({ read }) => {
  expect((await read("a,b\n1\0,2\n")).text).toBe("a,b\n1\ufffd,2\n");
});

test("a long line is broken between characters, and between words where it has them", async ({ read }) => {
  const [unspaced, words] = [`a${"😀報".repeat(400_000)}`, "lengthy ".repeat(3000)];
  const { lines } = await read(`${unspaced}\n${words}\n${"x".repeat(3999)}\n`);

  expect(Math.max(...lines.map((line) => Buffer.byteLength(line)))).toBe(4000);
  expect(lines.pop()).toBe(`${"x".repeat(3999)}\n`);
  expect(lines.map((line) => line.slice(0, -1)).join("") === unspaced + words).toBe(true);
  for (const line of lines.filter((each) => each.includes("l"))) expect(line).toMatch(/^(lengthy )+\n$/);
});

test("keys are masked wherever the text is cut into batches and lines", async ({ read }) => {
  const block = (a, b, c) => `${"x".repeat(3980)} ${a}\r\n${b}\r\npassword = ${c}\r\n`;
  // Keys make up half of 8 MB, so the borders fall inside some.
  const { text } = await read(block(key, privateKey.replaceAll("\n", "\r\n"), "hunter2hunter2").repeat(1100));
  const masked = block("[hidden key]", "[hidden key]", "[hidden key]").replaceAll("\r", "");
  expect(text === masked.repeat(1100)).toBe(true);
});

test.for([-32 * 1024 - 5, -32 * 1024 + 2, -5])(
  "a named key %i characters from a border is masked",
  async (offset, { read }) => {
    const before = "\n".repeat(2 * 2 ** 20 + offset - "token=".length);
    const { text } = await read(`${before}token=a1b2c3d4e5f6${"\n".repeat(2 ** 16)}`);
    expect(text.trim()).toBe("token=[hidden key]");
  },
);
