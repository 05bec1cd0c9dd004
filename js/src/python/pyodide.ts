// Loads Pyodide from the site's own folder, and describes the part of it that is used.

export interface PyProxy {
  getBuffer(type: "u8"): { data: Uint8Array; release(): void };
}

interface Writer {
  write(bytes: Uint8Array): number;
}

export interface Pyodide {
  FS: { mkdirTree(path: string): void; writeFile(path: string, data: string): void };
  /** Emscripten's module. Its views are replaced when the memory grows. */
  _module: { HEAPU8: Uint8Array };
  _api: { on_fatal?: (error: unknown) => void };
  runPython(code: string): unknown;
  pyimport(name: string): unknown;
  registerJsModule(name: string, module: object): void;
  setStdin(options: { error: true }): void;
  setStdout(writer: Writer): void;
  setStderr(writer: Writer): void;
  loadPackage(
    names: string[],
    callbacks: { messageCallback(text: string): void; errorCallback(text: string): void },
  ): Promise<unknown>;
}

export async function loadPyodide(indexURL: string): Promise<Pyodide> {
  const url = `${indexURL}pyodide.mjs`;
  const loader = await import(/* @vite-ignore */ /* webpackIgnore: true */ url).catch(() => {
    throw new Error(`${url} could not be loaded; pyodideIndexURL must name Pyodide's folder`);
  });
  return loader.loadPyodide({ indexURL });
}
