import type { ComponentType, ReactNode } from "react";
import { useSandbox } from "../api/queries.ts";
import { AppPage } from "../apps/app-page.tsx";
import { MailSettings } from "../mail/mail-settings.tsx";
import { SandboxList } from "../sandboxes/sandbox-list.tsx";
import { SecretSettings } from "../secrets/secret-settings.tsx";
import { ServicesSettings } from "../services/services-settings.tsx";
import { EnginePicker } from "../setup/engine-picker.tsx";
import { settingsTabs } from "../shell/pages.ts";
import { SkillsSection } from "../skills/skills-section.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { useTitle } from "../ui/use-title.ts";
import { AccountSettings } from "./account-settings.tsx";
import { AppearanceSettings } from "./appearance-settings.tsx";
import { BudgetSettings } from "./budget-settings.tsx";
import { ChatSettings } from "./chat-settings.tsx";
import { HoursSettings } from "./hours-settings.tsx";
import { ModelSettings } from "./model-settings.tsx";
import { Section } from "./section.tsx";
import { WebSettings } from "./web-settings.tsx";

function SandboxSettings(): ReactNode {
  return (
    <>
      <SandboxList />
      <Section
        title="Sandbox engine"
        about="Where agents run commands and change files. Tasks that are at work finish where they began."
      >
        <Loaded query={useSandbox()}>{(status) => <EnginePicker status={status} />}</Loaded>
      </Section>
    </>
  );
}

const pages = {
  Models: ModelSettings,
  Chat: ChatSettings,
  Secrets: SecretSettings,
  Skills: () => <SkillsSection />,
  Mail: MailSettings,
  Services: ServicesSettings,
  Appearance: AppearanceSettings,
  Budget: BudgetSettings,
  Hours: HoursSettings,
  Sandbox: SandboxSettings,
  Web: WebSettings,
  Account: AccountSettings,
};

export function SettingsPage({ tab, app }: { tab?: string; app?: string }): ReactNode {
  const current = settingsTabs.find((name) => name.toLowerCase() === tab) ?? "Models";
  const Page: ComponentType<{ page?: string }> = pages[current];
  useTitle(current);
  return (
    <div className="h-full scroll-pb-28 overflow-y-auto">
      <div className="mx-auto max-w-2xl px-5 pt-6">
        <h1 className="mb-2 text-xl font-semibold tracking-tight">Settings</h1>
        <div className="*:flex-wrap *:gap-y-0">
          <Tabs
            label="Settings"
            tabs={settingsTabs.map((name) => ({
              href: `/settings/${name.toLowerCase()}`,
              label: name,
              current: name === current,
            }))}
          />
        </div>
        {app && current === "Chat" ? <AppPage app={app} /> : <Page page={app} />}
      </div>
    </div>
  );
}
