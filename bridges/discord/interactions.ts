import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIInteraction,
  ApplicationCommandType,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  Routes,
} from "discord.js";
import { commands, type Sender } from "../../src/protocol/bridge.ts";
import type { Api } from "./api.ts";
import { dialect, escapeText } from "./dialect.ts";
import { type Location, privateChat, timeOf } from "./directory.ts";
import { Refusal } from "./failures.ts";
import type { Intake } from "./intake.ts";
import { cut, quiet } from "./outbound.ts";

/** Discord waits three seconds for an answer, and the way there and back takes some of them. */
const patienceMs = 1500;
const alreadyAnswered = 40060;

export async function registerCommands(api: Api, applicationId: string): Promise<void> {
  const type = ApplicationCommandType.ChatInput;
  const body = Object.entries(commands).map(([name, description]) => ({ name, description, type }));
  await api.call("put", Routes.applicationCommands(applicationId), { body });
}

const isInTime = (work: Promise<unknown>): Promise<boolean> =>
  Promise.race([work.then(() => true), sleep(patienceMs, false, { ref: false })]);

const ephemeral = (line: string): object => ({
  ...quiet,
  content: cut(escapeText(line), dialect.limit),
  flags: quiet.flags | MessageFlags.Ephemeral,
});

async function answer(intake: Intake, { id, token }: APIInteraction, line?: string): Promise<void> {
  const body = line
    ? { type: InteractionResponseType.ChannelMessageWithSource, data: ephemeral(line) }
    : { type: InteractionResponseType.DeferredMessageUpdate };
  try {
    await intake.api.call("post", Routes.interactionCallback(id, token), { body, auth: false });
  } catch (error) {
    // Discord lets many programs share a token, and this is the only sign of it.
    if (error instanceof Refusal && error.code === alreadyAnswered)
      intake.caution("Another program answers with this bot's token. Stop it, or give Cadre a bot of its own.");
  }
}

/** Answers a command or a press in time, however slow the hub is. */
export async function handleInteraction(intake: Intake, interaction: APIInteraction): Promise<void> {
  const { api, directory, host } = intake;
  const { id, guild_id: guildId, member } = interaction;
  const user = member?.user ?? interaction.user;
  const channelId = interaction.channel?.id ?? interaction.channel_id;
  if (!user || !channelId) return;
  const sender: Sender = { id: user.id, name: directory.nameOf(user, guildId, member) };
  const locate = async (): Promise<Location> => (guildId ? directory.locate(channelId) : privateChat(channelId));

  if (interaction.type === InteractionType.ApplicationCommand) {
    // Discord offers commands even in channels that the bot cannot view, where no reply could follow.
    if (directory.channels.get(channelId)?.isHidden)
      return answer(intake, interaction, "I cannot see this channel. Ask a moderator to let me view it.");
    const text = `/${interaction.data.name}`;
    const sentAt = timeOf(id);
    const stored = intake.queue(channelId, async () => {
      const { address, chat, topicTitle } = await locate();
      const message = { messageId: id, address, chat, topicTitle, sender, text, isAddressed: true, sentAt };
      return [{ id: `${directory.botId}:${id}`, type: "message", ...message }];
    });
    await isInTime(stored);
    await answer(intake, interaction, text);
  } else if (interaction.type === InteractionType.MessageComponent) {
    const line = locate()
      .then(({ address }) => host.press({ chatId: address.chatId, sender, key: interaction.data.custom_id }))
      .catch(() => "That did not go through. Press it again.");
    if (await isInTime(line)) return answer(intake, interaction, await line);
    await answer(intake, interaction);
    const late = await line;
    const followUp = Routes.webhook(interaction.application_id, interaction.token);
    if (late) await api.call("post", followUp, { body: ephemeral(late), auth: false });
  }
}
