import { Ajv, type ErrorObject } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { ListedTool } from "./listing.ts";

// The schema is the server's and is run on the event loop, so the work that it can ask for must be small.

/** These can multiply the work without end. */
const costly = ["pattern", "patternProperties", "uniqueItems", "$ref", "$dynamicRef", "$recursiveRef"];

/** Without those, these would refuse good arguments. */
const restingOnThem = [
  "additionalProperties",
  "unevaluatedProperties",
  "unevaluatedItems",
  "contains",
  "oneOf",
  "not",
  "if",
];

/** Compiling takes a fraction of a millisecond for each. */
const mostValues = 400;

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues?.slice(0, 20).join(", ");
  return `${instancePath.slice(1).replaceAll("/", ".") || "They"} ${message}${detail ? ` (${detail})` : ""}.`;
}

/** What is wrong with the arguments, if that can be told here. The server has the last word. */
export function faultIn(input: Record<string, unknown>, { schema }: ListedTool): string | undefined {
  const keys: string[] = [];
  JSON.stringify(schema, (key, value) => (keys.push(key) > mostValues ? undefined : value));
  if (keys.length > mostValues) return undefined;
  const Dialect = /draft-0/.test(String(schema.$schema)) ? Ajv : Ajv2020;
  const ajv = new Dialect({
    ...{ strict: false, meta: false, validateSchema: false, validateFormats: false, logger: false },
    ...{ multipleOfPrecision: 9, code: { optimize: false } },
  });
  if (costly.some((keyword) => keys.includes(keyword)))
    for (const keyword of [...costly, ...restingOnThem]) ajv.removeKeyword(keyword).addKeyword(keyword);
  try {
    const validate = ajv.compile({ ...schema, $async: false });
    const error = validate(input) ? undefined : validate.errors?.at(-1);
    return error && describe(error);
  } catch {
    return undefined;
  }
}
