import { readEntries, readEntry } from "../chat/entries.ts";
import type { Card, Question } from "../protocol/cards.ts";
import { pathTo } from "../protocol/links.ts";
import { spelt } from "../protocol/spelt.ts";
import type { Card as CardRow } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { type Letter, type Offer, owe, revise, withButtons } from "./outbox.ts";
import { spotAt } from "./places.ts";
import { fenced, linkTo, literal, paragraphs } from "./wording.ts";

export type Answers = (string | null)[];

const mostOptionButtons = 24;
/** A card is settled within a few entries of being raised, unless it is answered late. */
const settledWithin = 200;

const answered = (questions: Question[], answers: Answers): string[] =>
  answers.map((answer, index) => `${literal(questions[index]?.text ?? "")}\n**${literal(answer ?? "Skipped")}**`);

/** One question at a time, under the answers so far. */
function questionLetter(questions: Question[], answers: Answers): Letter {
  const { text = "", options = [], recommended } = questions[answers.length] ?? {};
  const lettered = options.map((option, index) => `${String.fromCharCode(65 + index)}. ${option}`);
  const offers: Offer[] = options
    .slice(0, mostOptionButtons)
    .map((option, index) => ({ label: lettered[index] ?? option, action: { type: "answer", option } }));
  return {
    text: paragraphs(
      ...answered(questions, answers),
      `**${literal(text)}**${questions.length > 1 ? ` (${answers.length + 1} of ${questions.length})` : ""}`,
      lettered
        .map((line, index) => literal(line) + (options[index] === recommended ? " _(recommended)_" : ""))
        .join("\n"),
      options.length > 0 ? "Or reply with your own answer." : "Reply with your answer.",
    ),
    offers: [...offers, { label: "Skip", action: { type: "answer", option: null } }],
  };
}

type Approval = Extract<Card, { kind: "approval" }>;

/** Past this, files would flood a chat, and nobody would read them there. */
const mostFileChars = 6000;

const isTooLong = ({ files = [] }: Approval): boolean => JSON.stringify(files).length > mostFileChars;

function detailsOf(card: Approval): string[] {
  const { command, details, input, files } = card;
  if (isTooLong(card)) return [];
  if (files)
    return files.map(
      ({ path, text }) => `${literal(path)}${text === undefined ? " (not text)" : `\n${fenced(spelt(text))}`}`,
    );
  if (details) return [fenced(spelt(details))];
  return [command ? fenced(spelt(command), "sh") : fenced(spelt(JSON.stringify(input, null, 2)), "json")];
}

const approvalText = (card: Approval, sentence: string): string =>
  paragraphs(`**${literal(spelt(sentence))}**`, card.consequence && literal(card.consequence), ...detailsOf(card));

/** Where a card that an app cannot take is answered. */
async function inWebApp(db: Db, { conversationId: id }: CardRow, publicUrl: string | undefined): Promise<string> {
  const conversation = await db.conversation.findUniqueOrThrow({ where: { id } });
  return linkTo(publicUrl, pathTo(conversation), "Cadre's web app") ?? "Cadre's web app";
}

const refusal = (label: string): Offer[] => [{ label, action: { type: "decide", decision: "refuse" } }];

const verdicts = {
  allowed: "Allowed",
  refused: "Refused",
  answered: "Answered",
  expired: "This expired",
  superseded: "A new message came instead",
  stopped: "The work was stopped",
};

/** A card as it should stand in an app now. An expired question can still be answered, so it keeps its buttons. */
export async function cardLetter(db: Db, row: CardRow, answers: Answers = [], publicUrl?: string): Promise<Letter> {
  const { card, text = "" } = (await readEntry(db, row.conversationId, row.seq)) ?? {};
  const fields = { cardId: row.id, answers: JSON.stringify(answers) };
  if (!card || card.kind === "settled") return { text };
  if (card.kind === "question" && (row.status === "open" || row.status === "expired"))
    return { ...questionLetter(card.questions, answers), ...fields };
  if (card.kind === "secret" && row.status === "open") {
    const where = `Enter it in ${await inWebApp(db, row, publicUrl)}. **Do not send it here**, where this app would keep it.`;
    const heading = `**${literal(`${text}, for ${card.hosts.join(", ")}`)}**`;
    return { text: paragraphs(heading, literal(spelt(card.reason)), where), offers: refusal("Decline"), ...fields };
  }
  if (card.kind === "approval" && row.status === "open" && isTooLong(card)) {
    const where = `Its files are too long for a chat. Read them and decide in ${await inWebApp(db, row, publicUrl)}.`;
    return { text: paragraphs(approvalText(card, text), where), offers: refusal("Refuse"), ...fields };
  }
  if (card.kind === "approval" && row.status === "open") {
    const choices = {
      once: card.action,
      ...(!card.isPersonal && { kind: `Allow ${card.callKind} this turn`, turn: "Allow all this turn" }),
      refuse: "Refuse",
    } as const;
    const offers = Object.entries(choices).map(
      ([decision, label]): Offer => ({ label, action: { type: "decide", decision: decision as keyof typeof choices } }),
    );
    return { text: approvalText(card, text), offers, ...fields };
  }

  const recent = await readEntries(db, row.conversationId, { limit: settledWithin });
  const settled = recent.findLast((entry) => entry.card?.kind === "settled" && entry.card.id === row.id);
  const given = settled?.card?.kind === "settled" ? settled.card.answers : undefined;
  const shown =
    card.kind === "approval"
      ? [approvalText(card, text)]
      : given && card.kind === "question"
        ? answered(card.questions, given)
        : [literal(text)];
  const by = settled && settled.author.kind !== "system" ? ` by ${literal(settled.author.name)}` : "";
  return { text: paragraphs(...shown, `_${verdicts[row.status as keyof typeof verdicts]}${by}._`), ...fields };
}

/** Brings the apps' copies of a card, or of every card, into line with what has become of it on any surface. */
export async function syncCards(tx: Tx, cardId?: string): Promise<void> {
  for (const row of await tx.db.outbox.findMany({
    where: { cardId: cardId ?? { not: null }, ...withButtons },
  })) {
    const card = await tx.db.card.findUnique({ where: { id: row.cardId ?? "" } });
    if (!card || card.status === "open") continue;
    const letter = await cardLetter(tx.db, card, JSON.parse(row.answers ?? "[]"));
    if (!letter.offers) await revise(tx, row, letter);
  }
}

/** A subagent has no place in an app, so its cards go to the chat from which its thread was asked. */
export async function forwardSubagentCards(tx: Tx, app: string, publicUrl: string | undefined): Promise<void> {
  const sent = await tx.db.delegate.findMany({
    where: { outcome: null, address: { not: null }, thread: { place: { app } } },
    include: {
      thread: { select: { place: true } },
      conversation: { select: { title: true, cards: { where: { status: "open" } } } },
    },
  });
  for (const {
    address,
    thread: { place },
    conversation,
  } of sent) {
    for (const card of conversation.cards) {
      if (!place || !address || (await tx.db.outbox.count({ where: { cardId: card.id } }))) continue;
      const [spot, { conversationId }] = [spotAt(place, address), place];
      await owe(tx, spot, { text: `**${literal(conversation.title)}** needs you:`, conversationId });
      await owe(tx, spot, { ...(await cardLetter(tx.db, card, [], publicUrl)), conversationId });
    }
  }
}
