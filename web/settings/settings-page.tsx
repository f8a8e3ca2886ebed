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
import { useTitle } from "../ui/use-title.ts";
import { AccountSettings } from "./account-settings.tsx";
import { AppearanceSettings } from "./appearance-settings.tsx";
import { BudgetSettings } from "./budget-settings.tsx";
import { ChatSettings } from "./chat-settings.tsx";
import { HoursSettings } from "./hours-settings.tsx";
import { ModelSettings } from "./model-settings.tsx";
import { Section } from "./section.tsx";
import { SettingsNav } from "./settings-nav.tsx";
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
    <div className="@container h-full scroll-pb-28 overflow-y-auto">
      <div className="mx-auto max-w-2xl gap-10 px-5 pt-6 @4xl:flex @4xl:max-w-4xl @4xl:items-start">
        <div className="@4xl:sticky @4xl:top-6 @4xl:w-40 @4xl:shrink-0">
          <h1 className="mb-3 text-xl font-semibold tracking-tight">Settings</h1>
          <SettingsNav current={current} />
        </div>
        <div className="min-w-0 flex-1 @4xl:-mt-5">
          {app && current === "Chat" ? <AppPage app={app} /> : <Page page={app} />}
        </div>
      </div>
    </div>
  );
}
