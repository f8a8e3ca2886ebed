import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SecretMask } from "../../src/store/secret-mask.ts";
import { value } from "./support.ts";

test("a value is masked in the spellings that programs give it", () => {
  const mask = new SecretMask([{ name: "KEY", value }]);
  const json = JSON.stringify(value).slice(1, -1);
  for (const spelling of [
    value,
    encodeURIComponent(value),
    encodeURIComponent(encodeURIComponent(value)),
    json,
    json.replace("/", "\\/"),
    json.replace("&", "\\u0026"),
    value.replace("&", "&amp;").replaceAll('"', "&quot;"),
    btoa(value),
    Buffer.from(value).toString("hex"),
  ])
    expect(mask.apply(`a ${spelling} b`)).toBe("a [hidden KEY] b");
  for (const before of ["", "u", "us", "user:"]) {
    for (const encoding of ["base64", "base64url"])
      expect(mask.apply(Buffer.from(`${before}${value}\n`).toString(encoding))).toMatch(/^.{0,8}\[hidden KEY\].{0,4}$/);
  }
});

test.for(["plum's $tree `owl`", "plum  tree\n  owl"])("%j is masked as bash prints it", (KEY) => {
  const mask = new SecretMask([{ name: "KEY", value: KEY }]);
  for (const command of ["echo $KEY", "declare -p KEY", 'set -x; : "$KEY"']) {
    const { stdout, stderr } = spawnSync("bash", ["--norc", "-c", command], { env: { PATH: process.env.PATH, KEY } });
    expect(mask.apply(`${stdout}${stderr}`), command).toContain("[hidden KEY]");
  }
});

test("however output is cut into pieces, it is masked as if it were whole", () => {
  const mask = new SecretMask([
    { name: "SHORT", value: "ababab" },
    { name: "LONG", value: "ababab\ncd" },
  ]);
  const pieces = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "ab", "abab", "\n", "\ncd", "c", "d") }));
  fc.assert(
    fc.property(pieces, (given) => {
      const masking = mask.stream();
      const shown = given.map((piece) => masking(piece)).join("") + masking("", true);
      expect(shown).toBe(mask.apply(given.join("")));
      expect(shown).not.toContain("ababab");
    }),
  );
});
