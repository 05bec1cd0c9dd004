// Fetches, in the page, all that the sandbox needs: it has no network of its own.

import type { Files } from "./messages.js";

export const LOCK_FILE = "pyodide-lock.json";
const PYODIDE_FILES = ["pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", LOCK_FILE];

export function absolute(url: string): string {
  return new URL(url, document.baseURI).href;
}

export function folder(url: string): string {
  return absolute(url).replace(/\/?$/, "/");
}

export async function download(
  url: string,
  signal: AbortSignal,
  sha256?: string,
): Promise<ArrayBuffer> {
  const digest = sha256?.replace(/../g, (pair) => String.fromCharCode(Number.parseInt(pair, 16)));
  try {
    const response = await fetch(url, { signal, integrity: digest && `sha256-${btoa(digest)}` });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    if (response.headers.get("content-type")?.includes("text/html")) {
      throw new Error("the server sent a page");
    }
    return await response.arrayBuffer();
  } catch (error) {
    signal.throwIfAborted();
    throw new Error(`${url} could not be loaded: ${(error as Error).message}`);
  }
}

export async function downloadPyodide(indexURL: string, signal: AbortSignal): Promise<Files> {
  const entry = async (name: string) =>
    [indexURL + name, await download(indexURL + name, signal)] as const;
  const loader = await entry("pyodide.mjs").catch((error: Error) => {
    signal.throwIfAborted();
    throw new Error(`${error.message}; pyodideIndexURL must name Pyodide's folder`);
  });
  return new Map([loader, ...(await Promise.all(PYODIDE_FILES.map(entry)))]);
}

export function downloadEngine(signal: AbortSignal): Promise<ArrayBuffer> {
  // Bundlers look for exactly this expression.
  return download(new URL("../../wasm/full_bg.wasm", import.meta.url).href, signal);
}
