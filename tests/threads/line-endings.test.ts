import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdit, toBoxText } from "../../web/files/line-endings.ts";

test.for([
  ["\uFEFFa\r\nb", "a\nb!", "\uFEFFa\r\nb!"],
  ["a\r\nb", "a\nb\nc", "a\r\nb\r\nc"],
  ["a\r\nb\nc\r\n", "a\nb!\nc\n", "a\r\nb!\nc\r\n"],
  ["a\r\nb\nc\r\n", "new\na\nb\nc\n", "new\r\na\r\nb\nc\r\n"],
  ["a\r\nb\nc\r\n", "a\nc\n", "a\r\nc\r\n"],
  ["a\rb\r", "a\nb\nc\n", "a\rb\rc\r"],
])("an edit of %j to %j keeps the other bytes", ([text, typed, saved]) => {
  expect(applyEdit(text, typed)).toBe(saved);
});

test("text that was not edited is saved as it came", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "é", "\r", "\n", "\r\n", "\uFEFF") });
  fc.assert(
    fc.property(texts, (text) => applyEdit(text, toBoxText(text)) === text),
    { seed: 7 },
  );
});
