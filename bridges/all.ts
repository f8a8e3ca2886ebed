import type { App } from "../src/protocol/bridge.ts";
import { discord } from "./discord/app.ts";
import { slack } from "./slack/app.ts";
import { telegram } from "./telegram/app.ts";

export const apps: App[] = [telegram, slack, discord];
