import { GatewayDispatchEvents as Event, type GatewayDispatchPayload } from "discord.js";
import { type Directory, isHidden, type Location, privateChat } from "./directory.ts";
import { callsBot, isFromPerson, textWithoutBot, toInbound, toLeft } from "./inbound.ts";
import type { Intake } from "./intake.ts";
import { handleInteraction } from "./interactions.ts";

const locate = async (directory: Directory, where: { channel_id: string; guild_id?: string }): Promise<Location> =>
  where.guild_id ? directory.locate(where.channel_id) : privateChat(where.channel_id);

function leave(intake: Intake, id: string): void {
  for (const chatId of intake.directory.remove(id)) void intake.queue(chatId, () => [toLeft(chatId, intake.directory)]);
}

/** Keeps the directory up to date, and passes on what the hub needs. */
export function handleEvent(intake: Intake, { t: name, d: data }: GatewayDispatchPayload): void {
  const { directory } = intake;
  switch (name) {
    case Event.Ready:
      // A new session tells everything afresh, and what it leaves out may be gone.
      directory.botId = data.user.id;
      directory.channels.clear();
      directory.roles.clear();
      break;
    case Event.GuildCreate:
      for (const role of data.roles ?? []) directory.addRole(role, data.id);
      for (const channel of [...(data.channels ?? []), ...(data.threads ?? [])]) directory.addChannel(channel, data.id);
      break;
    case Event.GuildDelete:
      // An outage of the server is no removal.
      if (!data.unavailable) leave(intake, data.id);
      break;
    case Event.GuildRoleCreate:
    case Event.GuildRoleUpdate:
      directory.addRole(data.role, data.guild_id);
      break;
    case Event.GuildRoleDelete:
      directory.roles.delete(data.role_id);
      break;
    case Event.ChannelCreate:
    case Event.ChannelUpdate:
    case Event.ThreadCreate:
    case Event.ThreadUpdate:
      if (isHidden(data)) leave(intake, data.id);
      directory.addChannel(data);
      break;
    case Event.ThreadListSync:
      for (const thread of data.threads) directory.addChannel(thread, data.guild_id);
      break;
    case Event.ChannelDelete:
    case Event.ThreadDelete:
      if (!directory.channels.has(data.id)) directory.addChannel(data);
      leave(intake, data.id);
      break;
    case Event.ThreadMembersUpdate:
      if (data.removed_member_ids?.includes(directory.botId)) leave(intake, data.id);
      break;
    case Event.MessageCreate:
      if (!isFromPerson(data)) break;
      if (!data.guild_id || callsBot(data, directory))
        void intake.queue(data.channel_id, async () => [toInbound(data, await locate(directory, data), directory)]);
      // Naming the author keeps their nickname for history.
      else directory.nameOf(data.author, data.guild_id, data.member);
      break;
    case Event.MessageUpdate:
      // A link's preview and a pin come as updates too.
      if (!isFromPerson(data) || !data.edited_timestamp) break;
      void intake.queue(data.channel_id, async () => {
        const { chatId } = (await locate(directory, data)).address;
        const id = `${directory.botId}:edit:${data.id}:${data.edited_timestamp}`;
        return [{ id, type: "edit", chatId, messageId: data.id, text: textWithoutBot(data, directory, data.guild_id) }];
      });
      break;
    case Event.MessageDelete:
    case Event.MessageDeleteBulk:
      void intake.queue(data.channel_id, async () => {
        const { chatId } = (await locate(directory, data)).address;
        const ids = "ids" in data ? data.ids : [data.id];
        return ids.map((id) => ({ id: `${directory.botId}:delete:${id}`, type: "delete", chatId, messageId: id }));
      });
      break;
    case Event.InteractionCreate:
      handleInteraction(intake, data).catch(() => {});
      break;
  }
}
