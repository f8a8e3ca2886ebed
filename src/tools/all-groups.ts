import type { ToolGroup } from "../agent/groups.ts";
import type { MailContext } from "../connections/mail/mailboxes.ts";
import { automationsGroup } from "./automations.ts";
import { type HttpParts, httpGroup } from "./http.ts";
import { mailGroup } from "./mail.ts";
import { type ServiceParts, servicesGroup } from "./services.ts";
import { type SkillParts, skillsGroup } from "./skills.ts";
import { type WebContext, webGroup } from "./web.ts";

export type GroupParts = WebContext & SkillParts & HttpParts & MailContext & ServiceParts;

/** The order is part of every prompt. */
export const allGroups = (parts: GroupParts): ToolGroup[] => [
  webGroup(parts),
  skillsGroup(parts),
  httpGroup(parts),
  servicesGroup(parts),
  mailGroup(parts),
  automationsGroup,
];
