import { requireEmail, toEmail } from "../chat/email-rows.ts";
import { discardEmail, editEmail, reopenEmail, sendEmail } from "../chat/emails.ts";
import { disconnectMailbox, getMailbox, saveMailbox, setReview } from "../connections/mail/mailboxes.ts";
import { Email, EmailContent, Mailbox, MailboxChange, MailboxSave, SeenEmail } from "../protocol/mail.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";

export const mailRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get("/api/mailbox", { schema: { response: { 200: Mailbox } } }, ({ actor }) => getMailbox(store.read, actor));

  app.put("/api/mailbox", { schema: { body: MailboxSave, response: { 200: Mailbox } } }, ({ actor, body }) =>
    saveMailbox(ctx, actor, body),
  );

  app.patch("/api/mailbox", { schema: { body: MailboxChange, response: { 200: Mailbox } } }, ({ actor, body }) =>
    setReview(store, actor, body.review),
  );

  app.delete("/api/mailbox", ({ actor }, reply) => noContent(reply, disconnectMailbox(ctx, actor)));

  const schema = { params, response: { 200: Email } };

  app.get("/api/emails/:id", { schema }, async ({ actor, params }) =>
    toEmail(await requireEmail(store.read, actor, params.id)),
  );

  app.patch("/api/emails/:id", { schema: { ...schema, body: EmailContent.partial() } }, ({ actor, params, body }) =>
    store.write((tx) => editEmail(tx, actor, params.id, body)),
  );

  app.post(
    "/api/emails/:id/send",
    { schema: { params, body: SeenEmail, response: { 202: Email } } },
    async ({ actor, params, body }, reply) =>
      reply.code(202).send(await store.write((tx) => sendEmail(tx, actor, params.id, body))),
  );

  app.post("/api/emails/:id/discard", { schema }, ({ actor, params }) =>
    store.write((tx) => discardEmail(tx, actor, params.id)),
  );

  app.post("/api/emails/:id/reopen", { schema }, ({ actor, params }) =>
    store.write((tx) => reopenEmail(tx, actor, params.id)),
  );
};
