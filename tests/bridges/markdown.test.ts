import fc from "fast-check";
import { expect, test } from "vitest";
import { parseMarkdown } from "../../bridges/markdown/blocks.ts";
import { renderParts } from "../../bridges/markdown/split.ts";
import { literal } from "../../src/delivery/wording.ts";

/** Shows where every block and link begins and ends. */
const dialect = (limit) => ({
  limit,
  format: (block) =>
    block.kind === "code"
      ? `{${block.text}}`
      : block.prefix + block.runs.map(({ text, href }) => (href ? `[${text}]` : text)).join(""),
});

test("lists, tables, HTML, images and unsafe links become plain blocks", () => {
  const markdown =
    "# Plan\n\n1. one\n   - [x] **deep**\n2. two\n\n| A | Bee |\n|---|---|\n| long | b |\n\n<b>x</b> &lt; ![chart](https://example.org/c.png) [run](javascript:alert(1))";
  expect(renderParts(markdown, dialect(500))).toEqual([
    {
      formatted: "Plan\n\n1. one\n  • ☑ deep\n2. two\n\n{A    | Bee\n-----|----\nlong | b}\n\n<b>x</b> < [chart] run",
      plain: expect.stringContaining("chart (https://example.org/c.png) run"),
    },
  ]);
});

test.each(["<!channel>", "<div>", "<!-- note", "<script>"])(
  "Markdown still holds after a line that begins %s",
  (start) => {
    const runs = parseMarkdown(`${start} **ship** it\n\n**today**`).flatMap((block) => block.runs);
    expect([runs[0].text.trim(), runs.filter(({ bold }) => bold).map(({ text }) => text)]).toEqual([
      start,
      ["ship", "today"],
    ]);
  },
);

test("any reply is split within the limit, with nothing lost and no character, link or code block broken", () => {
  const word = fc.constantFrom(
    "word",
    "日本語".repeat(30),
    "👩‍👩‍👧‍👦".repeat(12),
    "[a good link](https://example.org/x)",
    "**bold words**",
  );
  const block = fc.oneof(
    fc.array(word, { minLength: 1, maxLength: 30 }).map((words) => words.join(" ")),
    fc
      .array(fc.constantFrom("code();", "```js", "x".repeat(150)), { minLength: 1, maxLength: 20 })
      .map((lines) => `\`\`\`\`\n${lines.join("\n")}\n\`\`\`\``),
  );
  const visible = (parts) => parts.map(({ formatted }) => formatted.replace(/[\s{}]/g, "")).join("");
  fc.assert(
    fc.property(fc.array(block, { maxLength: 6 }), fc.integer({ min: 60, max: 400 }), (blocks, limit) => {
      const parts = renderParts(blocks.join("\n\n"), dialect(limit));
      for (const { formatted, plain } of parts) {
        expect(Math.max(formatted.length, plain.length)).toBeLessThanOrEqual(limit);
        expect(formatted.replace(/\{[^{}]*\}|\[a good link\]|👩‍👩‍👧‍👦/g, "")).toMatch(/^[a-z日本語\s]*$/);
      }
      expect(visible(parts)).toBe(visible(renderParts(blocks.join("\n\n"), dialect(1e6))));
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("text made literal comes through Markdown as it was", () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), (text) => {
      const [block] = parseMarkdown(`**a** ${literal(text)} b`);
      expect(block.runs.map((run) => run.text + (run.href ?? "")).join("")).toBe(`a ${text} b`);
    }),
    { seed: 1 },
  );
});
