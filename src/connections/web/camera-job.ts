// What the hub and the camera's process share.

/** `screen` counts from 1, down the page. */
export type View = { url: string; device: "desktop" | "phone"; screen: number; isWhole: boolean; isDark: boolean };

/** `folder` is the process's own to fill, and `output` is where it leaves the image. */
export type CameraJob = View & {
  executablePath: string;
  proxy: { server: string; username: string; password: string };
  folder: string;
  output: string;
};

/** `problems` are what a designer would want to hear of: scripts that failed, missing files, a page that is too wide. */
export type Sighting = {
  title: string;
  status: number;
  screen: number;
  screens: number;
  isCut: boolean;
  problems: string[];
};

export type CameraAnswer = (Sighting & { isUnconfined: boolean }) | { failure: string };
