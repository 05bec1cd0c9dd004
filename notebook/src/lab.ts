// Adds to JupyterLab's page: the device's name, a stop button that stops, and working offline.

import { CHANNEL, type News } from "./news.js";
import { noteVersion, startServiceWorker, storeWholeSite } from "./offline.js";

/** The part of JupyterLab's application that is used. */
interface Lab {
  restored: Promise<void>;
  commands: {
    commandExecuted: {
      connect(
        listener: (_: unknown, command: { id: string; result: Promise<unknown> }) => void,
      ): void;
    };
  };
  shell: {
    collapseLeft(): void;
    isSideTabBarVisible(side: "right"): boolean;
    toggleSideTabBarVisibility(side: "right"): void;
    currentWidget: { sessionContext?: { session?: { kernel?: { clientId: string } } } } | null;
  };
}

const NARROW_PIXELS = 760;
const STYLE = `
#rushlight-device { position: absolute; right: 0; top: 0; z-index: 100; padding: 0 10px;
  font: 12px/27px var(--jp-ui-font-family); color: var(--jp-ui-font-color1);
  background: var(--jp-layout-color1); white-space: nowrap; }
#rushlight-device:not([data-device]) { display: none; }
#rushlight-device::before { content: "● "; color: var(--jp-ui-font-color3); }
#rushlight-device[data-device=webgpu]::before { color: var(--jp-success-color1); }
#rushlight-device[data-device=cpu]::before { color: var(--jp-warn-color1); }
.jp-RenderedSVG img { max-width: 100%; }
@media (max-width: ${NARROW_PIXELS}px) {
  #rushlight-device { position: fixed; top: auto; bottom: 0; line-height: 23px;
    background: var(--jp-layout-color2); }
  #rushlight-device span { display: none; }
}`;

const badge = Object.assign(document.createElement("div"), { id: "rushlight-device" });
const [device, offline] = [document.createElement("b"), document.createElement("span")];
const tokens = new Map<string, string>();
let isStoring = false;

function showStart(): void {
  badge.dataset.device ??= "unknown";
  device.textContent ||= "Starting Python…";
}

function showDevice(whyNoGpu: string, isSoftware: boolean): void {
  badge.dataset.device = whyNoGpu ? "cpu" : "webgpu";
  device.textContent = whyNoGpu ? "CPU" : isSoftware ? "WebGPU in software" : "WebGPU";
  const gpu = isSoftware ? 'an imitation of a GPU; "cpu" is much faster' : "this machine's GPU";
  badge.title = whyNoGpu ? `There is no "cuda": ${whyNoGpu}.` : `"cuda" is ${gpu}.`;
}

async function store(): Promise<void> {
  isStoring = true;
  if (await storeWholeSite()) offline.textContent = " · works offline";
  else isStoring = false;
}

function hear({ data: news }: MessageEvent<News>): void {
  if (news.kind === "device") showDevice(news.whyNoGpu, news.isSoftware);
  else if (news.kind === "starting") showStart();
  else if (news.kind === "begin") tokens.set(news.client, news.token);
  else if (!isStoring) void store(); // After the first result, which it would otherwise delay.
}

async function whenStarted(): Promise<Lab> {
  while (!("jupyterapp" in window)) await new Promise((resolve) => setTimeout(resolve, 50));
  return Reflect.get(window, "jupyterapp") as Lab;
}

function extend({ commands, shell, restored }: Lab): void {
  document.head.append(Object.assign(document.createElement("style"), { textContent: STYLE }));
  badge.role = "status";
  badge.append(device, offline);
  document.body.append(badge);
  const isNarrow = () => innerWidth <= NARROW_PIXELS;
  void restored.then(() => {
    if (isNarrow()) shell.collapseLeft();
    if (isNarrow() === shell.isSideTabBarVisible("right"))
      shell.toggleSideTabBarVisibility("right");
  });
  commands.commandExecuted.connect((_, { id, result }) => {
    // Opening a notebook shows the file list, which would fill a phone's screen.
    if (isNarrow() && /^docmanager:(open|show-in-file-browser)$/.test(id)) {
      void result.then(() => shell.collapseLeft());
    }
    // JupyterLite's own interrupt only cancels the cells that wait.
    const client = shell.currentWidget?.sessionContext?.session?.kernel?.clientId;
    const token = client && id.includes("interrupt") && tokens.get(client);
    if (token) URL.revokeObjectURL(token);
  });
}

/** The page awaits this before it loads JupyterLite. */
export async function prepare(liteVersion: string): Promise<void> {
  new BroadcastChannel(CHANNEL).onmessage = hear;
  noteVersion(liteVersion);
  void whenStarted().then(extend);
  await startServiceWorker();
}
