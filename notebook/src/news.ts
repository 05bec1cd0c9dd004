// What a kernel tells the pages of its site, on a `BroadcastChannel`.

export const CHANNEL = `rushlight:${new URL("../..", import.meta.url).pathname}`;

export type News =
  /** Revoking `token` interrupts the cell that the connection `client` has sent. */
  | { kind: "begin"; client: string; token: string }
  | { kind: "starting" | "end" }
  | { kind: "device"; whyNoGpu: string; isSoftware: boolean };
