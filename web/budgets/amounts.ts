const units = {
  usd: { most: 1e6, example: "25 or 7.50" },
  tokens: { most: 1e13, example: "500,000" },
  hours: { most: 1e6, example: "200" },
};

export type Unit = keyof typeof units;

/** A comma counts only between thousands: "1,5" must not become 15. */
const numeral = /^-?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d+)?$/;

export const writeAmount = (amount?: number): string =>
  amount?.toLocaleString("en-US", { maximumFractionDigits: 20 }) ?? "";

/** An empty field is `null`, which lifts the limit. */
export function readAmount(
  typed: string,
  unit: Unit,
  isRequired = false,
): { amount: number | null } | { error: string } {
  const { most, example } = units[unit];
  if (!typed.trim())
    return isRequired
      ? { error: `Enter a number, such as ${example}. This limit cannot be lifted.` }
      : { amount: null };
  const text = unit === "usd" ? typed.trim().replace(/^\$\s*/, "") : typed.trim();
  const amount = Number(text.replaceAll(",", ""));
  if (!/\d/.test(text) || !numeral.test(text)) return { error: `Enter a number, such as ${example}.` };
  if (amount < 0) return { error: "It cannot be negative." };
  if (amount > most) return { error: `It can be at most ${writeAmount(most)}.` };
  if (unit === "tokens" && !Number.isInteger(amount)) return { error: "Enter a whole number." };
  return { amount };
}
