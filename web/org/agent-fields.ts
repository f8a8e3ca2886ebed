/** The texts that make an agent, as the forms for hiring and editing both ask for them. */
export const agentFields = {
  name: { label: "Name", required: true, maxLength: 80, autoComplete: "off" },
  summary: {
    label: "Role",
    hint: "One line. Teammates read it to decide what to hand over.",
    required: true,
    maxLength: 200,
    autoComplete: "off",
  },
  instructions: { label: "Instructions", required: true, maxLength: 20_000, rows: 7 },
};
