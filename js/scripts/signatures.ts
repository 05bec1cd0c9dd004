// The TypeScript signatures of an operation in the op table.

import { camelCase } from "../src/names.js";
import type { Operation, Overload, Parameter } from "./table.js";

/** The type of a parameter of each kind, and that of its items if it is a list. */
const KINDS: Record<string, [whole: string, item?: string]> = {
  Tensor: ["Tensor"],
  Operand: ["Tensor | Scalar"],
  Scalar: ["Scalar"],
  Int: ["number | bigint"],
  Float: ["number"],
  Bool: ["boolean"],
  Truth: ["boolean"],
  Text: ["string"],
  DType: ["DType"],
  Device: ["DeviceName"],
  MemoryFormat: ["MemoryFormat"],
  Generator: ["Generator"],
  Ints: ["Ints", "number"],
  Floats: ["Floats", "number"],
  Tensors: ["readonly Tensor[]", "Tensor"],
  OptionalTensors: ["readonly (Tensor | null)[]", "(Tensor | null)"],
};

const RESULTS: Record<string, string> = {
  "": "Tensor",
  Tensor: "Tensor",
  None: "void",
  bool: "boolean",
  int: "number",
  float: "number",
  number: "number",
  dtype: "DType",
  device: "Device",
  Size: "number[]",
};

/** Options that mean nothing without Python, or that nothing here acts on. */
const HIDDEN_OPTIONS = new Set(["layout", "pin_memory", "_stacklevel"]);

const RESERVED = new Set(
  "arguments break case catch class const continue default delete do else enum eval export extends false finally for function if import in instanceof new null package return static super switch this throw true try typeof var void while with".split(
    " ",
  ),
);

export function identifier(name: string): string {
  return RESERVED.has(name) ? `${name}$` : name;
}

/** Transfers are queued like any other work, so these need no promise although Python waits for them. */
export function isPrompt({ name }: Operation): boolean {
  return name === "cpu";
}

function typeOf([, kind, isOptional]: Parameter): string {
  const type = KINDS[kind]?.[0];
  return type === undefined ? "unknown" : isOptional ? `${type} | null` : type;
}

function partType(text: string): string {
  if (text.endsWith("?")) return `${partType(text.slice(0, -1))} | null`;
  if (text.startsWith("[")) return `${partType(text.slice(1, -1))}[]`;
  if (!text.startsWith("(")) return RESULTS[text] ?? "Result";
  const parts = text.slice(1, -1).split(",").map(partType);
  return parts.length === 1 ? parts[0] : `[${parts.join(", ")}]`;
}

export function resultType(operation: Operation, overload: Overload): string {
  const fields = overload.fields.map((field) => JSON.stringify(camelCase(field)));
  const type =
    fields.length > 0
      ? `Results<${fields.join(" | ")}>`
      : partType(overload.returns.replace(/\s/g, ""));
  const reads = overload.flags.some(([flag]) => flag === "reads") && !isPrompt(operation);
  return reads ? `Promise<${type}>` : type;
}

function positionalText(parameter: Parameter, mayBeLeftOut = false): string {
  return `${identifier(camelCase(parameter[0]))}${mayBeLeftOut ? "?" : ""}: ${typeOf(parameter)}`;
}

function optionsText(parameters: Parameter[]): string[] {
  const shown = parameters.filter(([name]) => !HIDDEN_OPTIONS.has(name));
  if (shown.length === 0) return [];
  const fields = shown.map((p) => `${camelCase(p[0])}${p[3] ? "?" : ""}: ${typeOf(p)}`);
  return [`options${shown.every((p) => p[3]) ? "?" : ""}: { ${fields.join("; ")} }`];
}

/** The ways to call an overload: an object of options may follow any number of positional arguments. */
function parameterLists(operation: Operation, overload: Overload): string[] {
  const skipped = operation.namespace === "method" ? 1 : 0;
  const parameters = overload.parameters.slice(skipped);
  const positional = parameters.slice(0, overload.positional - skipped);
  const required = positional.findLastIndex((parameter) => !parameter[3]) + 1;
  const lists = [];
  for (let count = required; count <= positional.length; count++) {
    const given = positional.slice(0, count).map((parameter) => positionalText(parameter));
    lists.push([...given, ...optionsText(parameters.slice(count))]);
  }
  const last = positional.at(-1);
  if (overload.loose && last) {
    const leading = positional.slice(0, -1).map((parameter) => positionalText(parameter));
    const items = `...${identifier(camelCase(last[0]))}: ${KINDS[last[1]]?.[1] ?? "unknown"}[]`;
    lists.push([...leading, items]);
    for (const options of optionsText(parameters.slice(positional.length))) {
      lists.push([...leading, `...args: [${items}, ${options.replace("options?", "options")}]`]);
    }
  }
  return lists.map((list) => list.join(", "));
}

/** Each as `(parameters): result`. Where the table cannot say what the result is, the caller may. */
export function signatures(operation: Operation): string[] {
  const all = operation.overloads.flatMap((overload) => {
    const result = resultType(operation, overload);
    const generic = /\bResult\b/.test(result) ? "<Result = Tensor>" : "";
    return parameterLists(operation, overload).map((list) => `${generic}(${list}): ${result}`);
  });
  return [...new Set(all)];
}
