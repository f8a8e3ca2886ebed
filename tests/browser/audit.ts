import axe from "axe-core";
import { viewports } from "../support/browser.ts";

/** What axe finds serious and what overflows sideways, on a dark phone and on a light desktop. */
export async function faultsOf(page, label: string) {
  const faults = [];
  await page.evaluate(axe.source);
  for (const [colorScheme, size] of [
    ["dark", "phone"],
    ["light", "desktop"],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewports[size]);
    const { violations } = await page.evaluate(() => window.axe.run());
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    faults.push(...serious.map(({ id, nodes }) => `${label} ${colorScheme}: ${id} ${nodes[0].html}`));
    const boxes = page.locator("main, dialog, aside > div, :has(> [role=log])");
    if (await boxes.evaluateAll((all) => all.some((box) => box.scrollWidth > box.clientWidth)))
      faults.push(`${label} overflows on a ${size}`);
  }
  return faults;
}
