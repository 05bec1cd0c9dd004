// Stands in for Pyodide's loader in JupyterLite's kernel, and adds Rushlight to what it loads.

import { PYTHON_FILES } from "../../js/src/generated/python_files.js";
import type { Pyodide, PyodideLoader } from "../../js/src/python/pyodide.js";
import { installRushlight, openEngine } from "../../js/src/python/worker/engine.js";
import { Interrupts } from "../../js/src/python/worker/interrupts.js";
import { CHANNEL, type News } from "./news.js";

/** The Python module `rushlight._pyodide.notebook`. */
interface Setup {
  start(onBegin: (client: string) => void, onEnd: () => void): string;
}

export async function loadPyodide(options: object): Promise<Pyodide> {
  const channel = new BroadcastChannel(CHANNEL);
  const tell = (news: News) => channel.postMessage(news);
  tell({ kind: "starting" });
  const indexURL = new URL("../../pyodide/", import.meta.url).href;
  const [pyodide, engine] = await Promise.all([
    import(`${indexURL}pyodide.mjs`).then((loader: PyodideLoader) =>
      loader.loadPyodide({ ...options, indexURL }),
    ),
    openEngine(new URL("../../wasm/full_bg.wasm", import.meta.url), true),
  ]);
  engine.gpu.saysWhyNoGpu = false; // The page does.
  const interrupts = new Interrupts();
  installRushlight(pyodide, engine, PYTHON_FILES, interrupts.services);

  let token = "";
  const onBegin = (client: string) => {
    token = URL.createObjectURL(new Blob());
    interrupts.watch(token);
    tell({ kind: "begin", client, token });
  };
  const onEnd = () => {
    interrupts.watch(undefined);
    URL.revokeObjectURL(token);
    tell({ kind: "end" });
  };
  const setup = pyodide.pyimport("rushlight._pyodide.notebook") as Setup;
  const whyNoGpu = setup.start(onBegin, onEnd);
  pyodide.setInterruptBuffer(interrupts.buffer);
  const adapter = whyNoGpu ? undefined : await Reflect.get(navigator, "gpu").requestAdapter();
  tell({ kind: "device", whyNoGpu, isSoftware: !!adapter?.info.isFallbackAdapter });
  return pyodide;
}
