import { randomBytes } from "node:crypto";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { fingerprintOf, gistOf, linesOf, NewLines } from "../../src/automations/focus/lines.ts";
import { gapSecondsAfter, isRipe } from "../../src/automations/focus/pace.ts";
import { isRiskyCommand } from "../../src/automations/focus/risk.ts";
import { Screen } from "../../src/automations/focus/screen.ts";
import { screenshot, usualLines, withError } from "./pictures.ts";

describe("a screen", () => {
  async function headlineFor(before, after) {
    const screen = new Screen(60_000);
    await screen.show(await before);
    await screen.show(await after);
    return screen.take()?.headline;
  }

  test.each([
    ["a thin caret", { caret: "bar" }],
    ["a block caret", { caret: "block" }],
    ["a codec's noise", { quality: 30 }],
    ["both at once", { caret: "block", quality: 50 }],
  ])("has not changed with %s", async (_, scene) => {
    expect(await headlineFor(screenshot(), screenshot(scene))).toBeUndefined();
  });

  test.each([
    ["a new line", {}, { lines: [...usualLines, "error"] }, "at the left"],
    ["a new line in grey", { ink: "#888" }, { ink: "#888", lines: [...usualLines, "error"] }, "at the left"],
    ["one digit", { lines: ["0 errors"] }, { lines: ["3 errors"] }, "at the top left"],
    ["a light that turns red", {}, { light: "#ef4444" }, "at the top right"],
  ])("has changed with %s", async (_, before, after, place) => {
    expect(await headlineFor(screenshot(before), screenshot(after))).toBe(`The screen has changed ${place}`);
  });

  test("is read the same from a grey PNG, one with transparency and a WebP", async () => {
    const grey = (image) => sharp(image).toColourspace("b-w").png().toBuffer();
    const [usual, changed] = [await screenshot(), await withError()];
    expect(await headlineFor(grey(usual), grey(changed))).toBe("The screen has changed at the left");
    const [png, webp] = [sharp(usual).ensureAlpha().png().toBuffer(), sharp(usual).webp().toBuffer()];
    expect(await headlineFor(png, webp)).toBeUndefined();
  });

  test("must settle before its round, and what comes and goes gets none", async () => {
    const screen = new Screen(60_000);
    for (const frame of [screenshot(), withError()]) await screen.show(await frame);
    expect(await screen.look()).toBe("moving");
    await screen.show(await screenshot());
    expect(await screen.look()).toBe("same");
    await screen.show(await withError());
    expect([await screen.look(), await screen.look()]).toEqual(["moving", "settled"]);
    expect([isRipe("moving", 9), isRipe("moving", 10), isRipe("settled", 1)]).toEqual([false, true, true]);
  });
});

describe("text", () => {
  test.each([
    ["2027-01-04T13:50:44.123Z ok", "2027-01-05T09:01:02.999+02:00 ok"],
    ["Jan  4 13:50:44 host ok", "Feb 12 01:02:03 host ok"],
    ["Mon Jan  4 13:50:44 UTC 2027", "Tue Jan  5 03:00:01 UTC 2027"],
    ['[04/Jan/2027:13:50:44 +0000] "GET /" 200', '[05/Jan/2027:14:00:00 +0000] "GET /" 200'],
    ["[9:05:01 AM] Found 0 errors", "[11:15:21 PM] Found 0 errors"],
    ["✓ adds (3 ms)", "✓ adds"],
    ["Done in 1m 12.5s", "Done in 58s"],
    ["real\t0m0.012s", "real\t0m1.402s"],
    ["# duration_ms 41.2", "# duration_ms 139.91"],
    ['{"time":1798000000123,"pid":71,"msg":"up"}', '{"time":1798000999000,"pid":98,"msg":"up"}'],
    ["request 0b0e7a52-6c55-4d0e-9d3c-2f4a1c1b7e11 done", "request 9f1c2d3e-0000-4a4a-8b8b-123456789abc done"],
  ])("%s is the same as %s", (one, other) => expect(gistOf(one)).toBe(gistOf(other)));

  test.each([
    ["3 passed", "2 passed"],
    ["GET / 200 12ms", "GET / 500 12ms"],
    ["at app.ts:10:20", "at app.ts:11:20"],
    ["disk 81% full", "disk 99% full"],
  ])("%s differs from %s", (one, other) => expect(gistOf(one)).not.toBe(gistOf(other)));

  test("a result is the same in any order, colours and line endings", () => {
    const printed = "\uFEFF\u001b[32mb ok\u001b[0m\r\n10%\r100%\r\n\r\na ok\r\n";
    expect(fingerprintOf(linesOf(printed))).toBe(fingerprintOf(["a ok", "b ok", "100%"]));
    expect(linesOf("\0\0\0\0\0\0Error: full\rretrying\n")).toEqual(["Error: full", "retrying"]);
  });

  test("binary junk is one line, and words among it survive", () => {
    const junk = () =>
      randomBytes(20_000)
        .toString()
        .replace(/[ -~]{5}/g, "\0");
    const lines = linesOf(`${junk()}\nERROR the disk is full\n${junk()}`);
    expect(lines).toContain("ERROR the disk is full");
    expect(new Set(lines).size).toBeLessThan(5);
  });

  test("a repeat is news only after an hour, or after a fix", () => {
    const lines = new NewLines();
    expect(lines.add(["10:00:00 boom", "  at main"], 0)).toBe(true);
    lines.take();
    expect(lines.add(["10:30:00 boom"], 1_800_000)).toBe(false);
    expect(lines.add(["bang", "  at main"], 1_800_000)).toBe(true);
    expect(lines.take()).toBe("bang\n  at main");
    lines.forgetLastTaken();
    expect([lines.add(["bang"], 1_800_001), lines.add(["12:00:00 boom"], 7_200_000)]).toEqual([true, true]);
  });

  test("a flood stays small, and keeps the error in its middle", () => {
    const lines = new NewLines();
    const flood = Array.from({ length: 50_000 }, (_, index) => (index === 20_000 ? "TypeError: x" : `row ${index}`));
    lines.add(flood, 0);
    const text = lines.take();
    expect(text).toMatch(/^TypeError: x\n\[… \d+ lines left out …\]\n.*row 49999$/s);
    expect(text.length).toBeLessThan(8000);
  });
});

test("rounds that keep coming are spaced ever wider", () => {
  expect([1, 3, 4, 5, 8, 200].map(gapSecondsAfter)).toEqual([5, 5, 10, 20, 120, 120]);
});

test("a command is risky unless all of it is understood", async () => {
  const safe = [
    "npm test",
    "cd web && npm run build 2>&1 | tail -n 20",
    "grep -rn 'rm -rf' src/*.ts; git diff --stat",
    'find . -name "*.log" | sort | uniq -c',
    "sed -n 10,20p app.ts",
    "grep -c 'né' app.log 2>/dev/null || true",
  ];
  const risky = [
    ...["rm a", "ls; rm a", "ls && \\rm a", "ls\nrm a", "ls | sh", "ls &", "(rm a)", "if true; then rm a; fi"],
    ...[
      "echo $(rm a)",
      "echo `rm a`",
      "cat <(rm a)",
      "$X a",
      "ls $X",
      "find . $'-delete'",
      "r?m a",
      "./ls",
      "PATH=. ls",
      "ls() { rm a; }",
    ],
    ...[
      "echo a > b",
      "echo a >& b",
      "cat <<E\na\nE",
      "cat < /dev/tcp/example.com/80",
      "sort -ro a b",
      "sort --out=a b",
    ],
    ...["find . -delete", "find . -{delete,print}", "find . *", "find . -de\\lete", "sed -i d a", "sed -n '1e rm a' b"],
    ...["git push", "git -c core.pager=sh log", "git diff --output=a", "npm publish", "npm run deploy", "npm install"],
    ...["go test -exec=sh", "touch ../a", "curl example.com", "kill 1", "ls 'open", "ls )", "constructor"],
  ];
  const judged = await Promise.all([...safe, ...risky].map(async (one) => ((await isRiskyCommand(one)) ? one : [])));
  expect(judged.flat()).toEqual(risky);
});
