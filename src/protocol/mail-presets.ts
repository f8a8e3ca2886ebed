// The web app loads this too, so it imports nothing.

/** What each provider documents for mail programs. Both refuse the account's usual password. */
export const mailPresets = {
  gmail: {
    label: "Gmail",
    imap: { host: "imap.gmail.com", port: 993, security: "tls" },
    smtp: { host: "smtp.gmail.com", port: 465, security: "tls" },
    passwordHint: "Gmail needs an app password. Turn on 2-Step Verification, then make one in your Google Account.",
    passwordUrl: "https://myaccount.google.com/apppasswords",
  },
  fastmail: {
    label: "Fastmail",
    imap: { host: "imap.fastmail.com", port: 993, security: "tls" },
    smtp: { host: "smtp.fastmail.com", port: 465, security: "tls" },
    passwordHint: "Fastmail needs an app password with access to mail. Make one in its Settings → Privacy & Security.",
    passwordUrl: undefined,
  },
} as const;

export type MailPreset = keyof typeof mailPresets;

export const presetOf = ({ smtp }: { smtp: { host: string } }): MailPreset | undefined =>
  (Object.keys(mailPresets) as MailPreset[]).find((name) => mailPresets[name].smtp.host === smtp.host);
