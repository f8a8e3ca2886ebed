import { runInNewContext } from "node:vm";
import { Ajv, type ErrorObject } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { ListedTool } from "./listing.ts";

/** A server's pattern could run for ever, so none is run. Without patterns, these would refuse good arguments. */
const restingOnPatterns = [
  "pattern",
  "patternProperties",
  "additionalProperties",
  "unevaluatedProperties",
  "contains",
  "oneOf",
  "not",
  "if",
];

/** References can still multiply the work without end. */
const longestMs = 1000;
const hopeless = new Set<string>();

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues?.slice(0, 20).join(", ");
  return `${instancePath.slice(1).replaceAll("/", ".") || "They"} ${message}${detail ? ` (${detail})` : ""}.`;
}

/** What is wrong with the arguments, if that can be told here. The server has the last word. */
export function faultIn(input: Record<string, unknown>, { schema }: ListedTool): string | undefined {
  const json = JSON.stringify(schema);
  if (hopeless.has(json)) return undefined;
  const Dialect = /draft-0/.test(String(schema.$schema)) ? Ajv : Ajv2020;
  const ajv = new Dialect({
    ...{ strict: false, meta: false, validateSchema: false, validateFormats: false, logger: false },
    ...{ inlineRefs: false, multipleOfPrecision: 9, code: { optimize: false } },
  });
  if (/"pattern(Properties)?":/.test(json)) for (const keyword of restingOnPatterns) ajv.removeKeyword(keyword);
  const check = (): ErrorObject | undefined => {
    const validate = ajv.compile({ ...schema, $async: false });
    return validate(input) ? undefined : validate.errors?.at(-1);
  };
  try {
    const error: ErrorObject | undefined = runInNewContext("check()", { check }, { timeout: longestMs });
    return error && describe(error);
  } catch {
    if (hopeless.size >= 100) hopeless.clear();
    hopeless.add(json);
    return undefined;
  }
}
