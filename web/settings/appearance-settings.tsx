import type { ReactNode } from "react";
import { api } from "../api/client.ts";
import { useAction, useAppearance } from "../api/queries.ts";
import { Actions, Form, SelectField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { Section } from "./section.tsx";

export function AppearanceSettings(): ReactNode {
  const save = useAction((fields: Record<string, string>) => api("PUT", "/appearance", fields), "person");
  return (
    <Section title="Home page" about="What you see when you open Cadre, on any device.">
      <Loaded query={useAppearance()}>
        {({ landing }) => (
          <Form onSubmit={save.mutate} error={save.error} actions={<Actions action={save} />}>
            <SelectField key={landing} label="Landing view" name="landing" defaultValue={landing}>
              <option value="auto">The dashboard, once there is a project</option>
              <option value="dashboard">Always the dashboard</option>
              <option value="ceo">Always the CEO</option>
            </SelectField>
          </Form>
        )}
      </Loaded>
    </Section>
  );
}
