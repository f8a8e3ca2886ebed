import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { OutputSpool } from "../../src/chat/output-spool.ts";
import { maskKeys } from "../../src/protocol/keys.ts";
import { clip } from "../../src/store/text.ts";
import { test } from "../support/fixtures.ts";

test.for([997, 16_384, 500_000])(
  "output that comes %i characters at a time is masked and cut as if it had come whole",
  async (size, { dataDir }) => {
    const line = (index: number) => `😀 password="h${index}x9Qz7Lp2" ghp_${String(index).padStart(36, "a")} 😀😀😀\n`;
    const whole = Array.from({ length: 12_000 }, (_, index) => line(index)).join("");
    const spool = new OutputSpool({ dataDir, conversationId: "run", callId: "call" }, 2000);
    for (let at = 0; at < whole.length; at += size) spool.add(whole.slice(at, at + size));

    const masked = maskKeys(whole);
    expect(masked).not.toMatch(/ghp_|x9Qz/);
    expect(await spool.end()).toEqual({ shown: clip(masked, 2000), hasFullOutput: true });
    expect(readFileSync(join(dataDir, "outputs/run/call.log"), "utf8") === masked).toBe(true);
  },
);
