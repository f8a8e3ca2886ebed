// The package ships no types. These are the two functions that Cadre calls.
declare module "web-push" {
  type VapidKeys = { publicKey: string; privateKey: string };

  export function generateVAPIDKeys(): VapidKeys;

  export function generateRequestDetails(
    subscription: { endpoint: string; keys: { p256dh: string; auth: string } },
    payload: string,
    options: { vapidDetails: VapidKeys & { subject: string }; TTL: number; urgency: "normal" | "high" },
  ): { headers: Record<string, string | number>; body: Buffer };
}
