// The programs that tests start.

import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
export const NODE = process.execPath;

export function tool(name) {
  return `${PACKAGE}node_modules/.bin/${name}`;
}

/** Gives what a program prints, and fails if it does. */
export async function run(program, args, { cwd = PACKAGE, env = {} } = {}) {
  try {
    const options = { cwd, env: { ...process.env, ...env }, timeout: 300_000 };
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}
