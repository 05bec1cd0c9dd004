// The worker in which Python and the engine run.

import * as glue from "../../wasm/full.js";
import { PYTHON_FILES } from "../generated/python_files.js";
import { openWasm } from "../wire/wasm.js";
import { hostModule } from "./host.js";
import type { Message, Progress, Replies, Request, Start } from "./messages.js";
import { Output } from "./output.js";
import { loadPyodide, type Pyodide } from "./pyodide.js";

/** The Python module `rushlight._pyodide.session`. */
interface Session {
  why_no_gpu: string;
  run(code: string): Promise<string | undefined>;
}

const send = (message: Message) => postMessage(message);
const report = (progress: Progress) => send({ kind: "progress", ...progress });
const output = new Output((stream, text) => send({ kind: "output", stream, text }));

let run: ((code: string) => Promise<Replies["run"]>) | undefined;

self.onmessage = async ({ data }: MessageEvent<Request>) => {
  try {
    const reply = await (data.kind === "start" ? start(data) : run?.(data.code));
    if (!reply) throw new Error("it was never started");
    output.flush();
    send({ kind: "reply", reply });
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    const verdict =
      data.kind === "start" ? "could not start" : "has stopped, and lost its variables";
    output.flush();
    send({ kind: "failure", reason: `Python ${verdict}: ${cause}` });
  }
};

async function start({ indexURL, packages, enableWebGPU }: Start): Promise<Replies["start"]> {
  const whyNoGpu = enableWebGPU ? whatTheBrowserLacks() : "enableWebGPU is false";
  // The engine opens whatever GPU it finds.
  if (whyNoGpu) Object.defineProperty(navigator, "gpu", { value: undefined });

  report({ name: "init:progress", event: { stage: "python" } });
  const [pyodide, port] = await Promise.all([
    loadPyodide(indexURL),
    openWasm(glue, new URL("../../wasm/full_bg.wasm", import.meta.url)),
  ]);
  pyodide.setStdin({ error: true });
  pyodide.setStdout(output.writer("stdout"));
  pyodide.setStderr(output.writer("stderr"));
  report({ name: "init:progress", event: { stage: "packages" } });
  await loadPackages(pyodide, packages);

  report({ name: "init:progress", event: { stage: "torch" } });
  const host = hostModule(pyodide, port, { whyNoGpu, saysWhyNoGpu: enableWebGPU });
  pyodide.registerJsModule("_rushlight_host", host);
  installRushlight(pyodide);
  const session = pyodide.pyimport("rushlight._pyodide.session") as Session;

  // A fatal error, such as an overflow of the browser's stack, never settles the program's promise.
  let fail: (error: unknown) => void;
  pyodide._api.on_fatal = (error) => fail(error);
  run = async (code) => {
    output.startRun();
    const traceback = await new Promise<string | undefined>((resolve, reject) => {
      fail = reject;
      session.run(code).then(resolve, reject);
    });
    const memoryUsage = pyodide._module.HEAPU8.length + (port.memory?.buffer.byteLength ?? 0);
    return { traceback, memoryUsage };
  };
  return { whyNoGpu: session.why_no_gpu };
}

function whatTheBrowserLacks(): string {
  if (!("gpu" in navigator)) return "this browser offers no WebGPU to the page";
  if (!("Suspending" in WebAssembly)) {
    return "this browser lacks JSPI, which Python needs to wait for the GPU";
  }
  return "";
}

/** A package that fails is reported, and Python starts without it. */
async function loadPackages(pyodide: Pyodide, packages: string[]): Promise<void> {
  if (packages.length === 0) return;
  report({ name: "packages:loading", event: { packages } });
  const problems: string[] = [];
  await pyodide
    .loadPackage(packages, { messageCallback() {}, errorCallback: (text) => problems.push(text) })
    .catch((error: Error) => problems.push(error.message));
  const error = problems.length > 0 && new Error(problems.join("\n"));
  report(
    error
      ? { name: "packages:error", event: { packages, error } }
      : { name: "packages:loaded", event: { packages } },
  );
}

function installRushlight(pyodide: Pyodide): void {
  const root = pyodide.runPython("__import__('site').getsitepackages()[0]");
  for (const [path, text] of Object.entries(PYTHON_FILES)) {
    pyodide.FS.mkdirTree(`${root}/${path.slice(0, path.lastIndexOf("/"))}`);
    pyodide.FS.writeFile(`${root}/${path}`, text);
  }
  pyodide.runPython("__import__('importlib').invalidate_caches()");
}
