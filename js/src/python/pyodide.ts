// The part of Pyodide that is used.

export interface PyProxy {
  getBuffer(type: "u8"): { data: Uint8Array; release(): void };
}

interface Writer {
  write(bytes: Uint8Array): number;
}

/** Emscripten's files, which lie in JavaScript's memory. */
export interface FileSystem {
  ErrnoError: new (code: number) => Error;
  mkdirTree(path: string): void;
  readFile(path: string): Uint8Array<ArrayBuffer>;
  writeFile(path: string, data: string | Uint8Array): void;
  readdir(path: string): string[];
  lstat(path: string): { mode: number; size: number; mtime: Date };
  isDir(mode: number): boolean;
  isFile(mode: number): boolean;
  write(stream: FileStream, ...rest: [unknown, number, number, number | undefined]): number;
  doTruncate(stream: unknown, node: FileStream["node"], length: number): void;
}

export interface FileStream {
  position: number;
  node: { usedBytes?: number };
}

export interface Pyodide {
  FS: FileSystem;
  ERRNO_CODES: { ENOSPC: number };
  /** Emscripten's module. Its views are replaced when the memory grows. */
  _module: { HEAPU8: Uint8Array };
  _api: { on_fatal?: (error: unknown) => void };
  runPython(code: string): unknown;
  pyimport(name: string): unknown;
  registerJsModule(name: string, module: object): void;
  setInterruptBuffer(buffer: { 0: number }): void;
  setStdin(options: { error: true }): void;
  setStdout(writer: Writer): void;
  setStderr(writer: Writer): void;
  loadPackage(
    names: string[],
    callbacks: { messageCallback(text: string): void; errorCallback(text: string): void },
  ): Promise<unknown>;
}

export interface PyodideLoader {
  loadPyodide(options: object): Promise<Pyodide>;
}
