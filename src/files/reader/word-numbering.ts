import { child, descendants, type Element, setting } from "./xml.ts";

type Level = { start: number; style: string; template: string };
/** Lists with one definition count on from each other, except at the levels where one restarts. */
type List = { levels: Map<number, Level>; counts: number[]; restarts: Map<number, number> };

/** Word stores no numbers, only how to count. People refer to "clause 4.2", so they are counted here as Word does. */
export class Numbering {
  readonly #lists = new Map<string | undefined, List>();

  /** Takes the `abstractNum` and `num` elements. */
  constructor(elements: Element[]) {
    const definitions = elements
      .filter(({ name }) => name === "abstractNum")
      .map((element) => ({ element, counts: [] as number[] }));
    const byId = new Map(definitions.map((each) => [each.element.attributes.abstractNumId, each]));

    for (const list of elements.filter(({ name }) => name === "num")) {
      const own = byId.get(setting(list, "abstractNumId"));
      const link = setting(own?.element, "numStyleLink");
      const definition = link ? definitions.find(({ element }) => setting(element, "styleLink") === link) : own;
      if (!definition) continue;
      const levels = [...descendants(definition.element, "lvl"), ...descendants(list, "lvl")];
      const restarts = descendants(list, "lvlOverride").filter((each) => child(each, "startOverride"));
      this.#lists.set(list.attributes.numId, {
        levels: new Map(levels.map((each) => [depthOf(each), levelOf(each)])),
        counts: definition.counts,
        restarts: new Map(restarts.map((each) => [depthOf(each), Number(setting(each, "startOverride"))])),
      });
    }
  }

  /** Counts one more item, and returns what stands before it, such as "-" or "4.2". */
  next(listId: string | undefined, depth: number): string {
    const list = this.#lists.get(listId);
    const level = list?.levels.get(depth);
    if (!list || !level) return "";
    const { levels, counts, restarts } = list;
    counts[depth] = restarts.get(depth) ?? (counts[depth] ?? level.start - 1) + 1;
    counts.length = depth + 1;
    restarts.delete(depth);
    if (level.style === "bullet") return "-";
    return level.template.replace(/%([1-9])/g, (_, digit) => {
      const { start = 1, style = "decimal" } = levels.get(digit - 1) ?? {};
      return spelt(counts[digit - 1] ?? start, style);
    });
  }
}

const depthOf = ({ attributes }: Element): number => Number(attributes.ilvl ?? 0);

function levelOf(element: Element): Level {
  return {
    start: Number(setting(element, "start") ?? 1),
    style: setting(element, "numFmt") ?? "decimal",
    template: setting(element, "lvlText") ?? "",
  };
}

const romanDigits = {
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
};

function spelt(count: number, style: string): string {
  if (style === "none") return "";
  if (style === "decimalZero") return String(count).padStart(2, "0");
  if (!/(Letter|Roman)$/.test(style) || count < 1 || count > 3999) return String(count);
  const letters = style.endsWith("Roman")
    ? roman(count)
    : String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  return style.startsWith("upper") ? letters.toUpperCase() : letters;
}

function roman(count: number): string {
  const [digit, worth] = Object.entries(romanDigits).find(([, each]) => each <= count) ?? [];
  return worth ? digit + roman(count - worth) : "";
}
