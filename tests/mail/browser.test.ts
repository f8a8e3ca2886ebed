import { expect } from "vitest";
import { faultsOf } from "../browser/audit.ts";
import { test as base, button, eventually, hasChromium, say, sees, signIn } from "../browser/fixtures.ts";
import { callsTools, says } from "../support/model/replies.ts";
import { hasDovecot, lunch, withMail } from "./fixtures.ts";

const test = withMail(base).skipIf(!hasChromium || !hasDovecot);

test("a mailbox is connected, and its e-mails are edited, sent and discarded from their cards", async ({
  launch,
  mail,
  model,
  page,
}) => {
  const hub = await launch({ env: mail.env });
  const field = (within, name) => within.getByLabel(name, { exact: true });
  await signIn(page, hub);
  await page.goto(`${hub.url}/settings/mail`);
  await sees(page, "Gmail needs an app password");
  await field(page, "Provider").selectOption("other");
  const account = mail.account();
  for (const side of ["imap", "smtp"]) {
    const server = page.getByRole("group", { name: side });
    await field(server, "Host").fill(account[side].host);
    await field(server, "Encryption").selectOption("none");
    await field(server, "Port").fill(String(account[side].port));
  }
  await field(page, "Address").fill(account.address);
  await field(page, "Username").fill(account.username);
  await field(page, "Password").fill("wrong");
  await button(page, "Connect").click();
  await sees(page, "did not accept the username and password");
  expect(await faultsOf(page, "the form")).toEqual([]);
  await field(page, "Password").fill(account.password);
  await button(page, "Connect").click();
  expect(await field(page, "Review e-mails before sending").isChecked()).toBe(true);

  const subjects = ["Lunch", "Tea", "Supper"];
  model.script("ceo", [
    callsTools(...subjects.map((subject) => ["write_email", { ...lunch, subject }])),
    says("All ready."),
  ]);
  await page.goto(`${hub.url}/ceo`);
  await say(page, "Invite them");
  await sees(page, "All ready.");
  const drafts = page.getByRole("region", { name: "E-mail to review" });
  const card = drafts.first();
  await eventually(() => drafts.count()).toBe(3);
  await field(card, "Cc").fill("chef");
  await sees(card, "Saved");
  // The page goes before the pause after typing is over.
  await field(card, "Message").fill("One o'clock?");
  await page.reload();
  await eventually(() => drafts.count()).toBe(3);
  await eventually(() => field(card, "Message").inputValue()).toBe("One o'clock?");
  await button(card, "Send").click();
  await sees(card, "“chef” is not an e-mail address");
  expect(await faultsOf(page, "the cards")).toEqual([]);

  await field(card, "Cc").fill("chef@example.org");
  await field(card, "Cc").press("Control+Enter");
  await button(page, /^Sent Lunch/).waitFor();
  expect(mail.received).toMatchObject([{ recipients: ["guest@example.org", "chef@example.org"] }]);
  expect(mail.received[0].text.trim()).toBe("One o'clock?");

  mail.troubles.push("hangs-up");
  await button(card, "Send").dblclick({ delay: 100 });
  await sees(page, "may or may not have gone");
  await button(page, /^Sent Lunch/).click();
  expect(await faultsOf(page, "the receipts")).toEqual([]);

  await page.goto(`${hub.url}/dashboard`);
  await sees(page, "CEO has written an e-mail");
  await button(card, "Discard").click();
  await sees(page, "Nothing needs you");
  expect(mail.received.map(({ subject }) => subject)).toEqual(["Lunch", "Tea"]);
});
