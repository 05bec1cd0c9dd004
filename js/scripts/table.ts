// Asks a built engine for its op table.

import { bind, connect } from "../src/engine/call.js";
import type { Port } from "../src/wire/port.js";

export type Parameter = [name: string, kind: string, isOptional: boolean, defaultText: string];

export interface Overload {
  parameters: Parameter[];
  positional: number;
  /** Whether the last positional parameter, a list, may be given as separate arguments. */
  loose: boolean;
  returns: string;
  fields: string[];
  flags: [name: string, words: string[]][];
}

export interface Operation {
  namespace: string;
  name: string;
  doc: string;
  overloads: Overload[];
}

export function readTable(port: Port): Operation[] {
  connect(port);
  return JSON.parse(new TextDecoder().decode(bind<Uint8Array>("wire", "describe")()));
}
