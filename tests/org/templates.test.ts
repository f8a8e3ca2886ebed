import { expect } from "vitest";
import { TemplateFile } from "../../src/org/templates.ts";
import { test } from "../support/fixtures.ts";
import { says } from "../support/model/replies.ts";
import { createProject } from "../support/work.ts";
import { writer } from "./support.ts";

test("each template makes a project with its own team and reviewer", async ({ hub: { api } }) => {
  const made = {};
  for (const { id, name, summary } of (await api.get("/api/templates")).items) {
    expect([name, summary]).not.toContain("");
    const { key, agents } = await createProject(api, id.toUpperCase(), id);
    const { review, reviewer } = await api.get(`/api/projects/${key}/policy`);
    made[id] = [agents.map(({ handle }) => handle).join(" "), review, reviewer];
  }
  expect(made).toEqual({
    software: ["captain engineer designer qa", "agent", "qa"],
    research: ["captain researcher analyst checker", "agent", "checker"],
    marketing: ["captain strategist writer designer editor", "agent", "editor"],
    solo: ["captain", "none", null],
  });
  await expect(createProject(api, "LAW", "legal")).rejects.toThrow(/400.*template/);
});

test("a template file with a handle twice, or a reviewer who is not on it, is refused", () => {
  const file = { name: "Press", summary: "Words.", review: "agent", reviewer: "writer", agents: [writer] };
  expect(TemplateFile.parse(file).agents).toHaveLength(2);
  expect(() => TemplateFile.parse({ ...file, agents: [writer, writer] })).toThrow("used twice");
  expect(() => TemplateFile.parse({ ...file, reviewer: "qa" })).toThrow("not on the roster");
});

test("with all its tools, the CEO's first request is under 12 KB", async ({ hub, model }) => {
  model.script("ceo", [says("Hello.")]);
  await (await hub.openChat()).ask("Hello");
  expect(Buffer.byteLength(model.requests[0].raw)).toBeLessThan(12_000);
});
