// Node's modules, reached without an import, so that bundlers and browsers never meet them.

interface Builtins {
  "node:crypto": typeof import("node:crypto");
  "node:fs": typeof import("node:fs");
  "node:http": typeof import("node:http");
  "node:https": typeof import("node:https");
  "node:os": typeof import("node:os");
  "node:url": typeof import("node:url");
  "node:v8": typeof import("node:v8");
  "node:vm": typeof import("node:vm");
}

/** Undefined in a browser. */
export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] | undefined {
  return globalThis.process?.getBuiltinModule?.(name) as Builtins[Name] | undefined;
}

/** The contents of a file where there are files, and otherwise of a URL. */
export async function readSource(source: string | URL): Promise<Uint8Array<ArrayBuffer>> {
  const files = builtin("node:fs");
  if (files && !/^(https?|data|blob):/.test(String(source))) {
    return files.promises.readFile(String(source).startsWith("file:") ? new URL(source) : source);
  }
  return new Uint8Array(await (await fetched(source)).arrayBuffer());
}

export async function fetched(url: string | URL): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: the server answered ${response.status}`);
  return response;
}
