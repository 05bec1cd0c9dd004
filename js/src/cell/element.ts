// `<rushlight-cell>`: runs its code in a sandboxed `Runtime`, and shows what that prints and draws.

import type { RunResult, Runtime, RuntimeEvents } from "../python/index.js";
import { dedent, handleKeys } from "./editing.js";
import { joinSession, leaveSessions } from "./runtimes.js";
import { View } from "./view.js";

const Base = globalThis.HTMLElement ?? (Object as unknown as typeof HTMLElement);
let runs = 0;

export class RushlightCell extends Base {
  static readonly observedAttributes = ["code"];
  readonly #view = new View(this.attachShadow({ mode: "open" }));
  readonly #children = new MutationObserver(() => this.#readChildren());
  #running: Promise<RunResult> | undefined;
  /** Set while it is this cell's program that runs. */
  #stop: (() => void) | undefined;

  constructor() {
    super();
    const run = () => void this.run().catch(() => {}); // The cell shows the error.
    handleKeys(this.#view.editor, run);
    this.#view.button.addEventListener("click", () => (this.#stop ?? run)());
  }

  /** What the editor holds. */
  get code(): string {
    return this.#view.editor.value;
  }

  set code(code: string) {
    this.#view.editor.value = code;
    this.#view.fitEditor();
  }

  /** The `Runtime` that this cell shares with the others of its session. */
  get runtime(): Runtime {
    return joinSession(this, this.getAttribute("session") ?? "", {
      pyodideIndexURL: this.getAttribute("pyodide-url") ?? undefined,
      allowNetwork: this.hasAttribute("allow-network") || undefined,
    });
  }

  /** As the button does. While the cell runs, gives that run. */
  run(): Promise<RunResult> {
    this.#running ??= this.#runNow().finally(() => {
      this.#running = undefined;
    });
    return this.#running;
  }

  /** @internal */
  connectedCallback(): void {
    // A framework may have set the property before this class was defined.
    if (Object.hasOwn(this, "code")) {
      const { code } = this;
      Reflect.deleteProperty(this, "code");
      this.code = code;
    }
    if (!this.code) this.#readChildren();
    this.#children.observe(this, { childList: true, characterData: true, subtree: true });
  }

  /** @internal */
  disconnectedCallback(): void {
    this.#children.disconnect();
    queueMicrotask(() => this.isConnected || leaveSessions(this)); // Unless it was only moved.
  }

  /** @internal */
  attributeChangedCallback(_name: string, _old: string | null, code: string | null): void {
    this.code = dedent(code ?? "");
  }

  #readChildren(): void {
    const code = dedent((this.querySelector("script, pre") ?? this).textContent ?? "");
    if (code) this.code = code;
  }

  #say(status: string, action: "Run" | "Stop" | "wait"): void {
    const { button } = this.#view;
    this.#view.status.textContent = status;
    button.textContent = action === "Stop" ? action : "Run";
    button.ariaDisabled = String(action === "wait");
  }

  async #runNow(): Promise<RunResult> {
    const [view, taskId, { code }] = [this.#view, `cell-${++runs}`, this];
    const removals: (() => void)[] = [];
    view.clear();
    try {
      const { runtime } = this;
      const listen = <N extends keyof RuntimeEvents>(
        name: N,
        action: (event: RuntimeEvents[N]) => void,
      ) => {
        const listener = (event: RuntimeEvents[N]) => {
          if (!("taskId" in event) || event.taskId === taskId) action(event);
        };
        runtime.on(name, listener);
        removals.push(() => runtime.off(name, listener));
      };
      listen("init:start", () => this.#say("Starting Python…", "wait"));
      listen("execution:stdout", ({ stream, output }) => view.print(stream, output));
      listen("execution:picture", (picture) => view.draw(picture));
      listen("operation:start", () => {
        this.#stop = () => void runtime.interrupt();
        this.#say("Running…", "Stop");
      });

      this.#say("Waiting…", "wait");
      const packages = this.getAttribute("packages")?.match(/[^\s,]+/g);
      if (packages) await runtime.loadPackages(packages);
      const timeout = Number(this.getAttribute("timeout"));
      const result = await runtime.run(code, { taskId, timeout, showResult: true });
      const device = runtime.getStats().device === "webgpu" ? "WebGPU is available" : "CPU only";
      this.#say(`${(result.executionTime / 1000).toFixed(2)} s · ${device}`, "Run");
      this.dispatchEvent(new CustomEvent("rushlight-result", { detail: result, bubbles: true }));
      return result;
    } catch (error) {
      view.print("error", (error as Error).message);
      view.showEnd();
      this.#say((error as Error).name === "InterruptError" ? "Stopped" : "Failed", "Run");
      this.dispatchEvent(new CustomEvent("rushlight-error", { detail: error, bubbles: true }));
      throw error;
    } finally {
      this.#stop = undefined;
      for (const remove of removals) remove();
    }
  }
}
