// generate.ts small|full: writes src/generated/, the op table of a built wasm module as TypeScript.
// The modules of `full` hold only what it adds to those of `small`.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { camelCase, snakeCase } from "../src/names.js";
import { openFull } from "../src/wire/full.js";
import { openSmall } from "../src/wire/small.js";
import { identifier, isPrompt, resultType, signatures } from "./signatures.js";
import { type Operation, readTable } from "./table.js";

const INTERNAL_NAMESPACES = new Set(["private", "native", "init", "nn_grad"]);
/** Written by hand, or meaningless without Python's access to memory. */
const LEFT_OUT = new Set(["torch.full", "method.item", "method.tolist", "method.data_ptr"]);

const HEADER = `// Generated from the op table by scripts/generate.ts. Do not edit.
import type { Generator } from "../../random.js";
import type { Device, DeviceName, DType, Floats, Ints, MemoryFormat, Results, Scalar } from "../../types.js";`;

const isFull = process.argv[2] === "full";
const generated = new URL("../src/generated/", import.meta.url);
const folder = new URL(isFull ? "full/" : "small/", generated);

function write(name: string, lines: string[]): void {
  writeFileSync(new URL(`${name}.ts`, folder), `${[HEADER, ...lines].join("\n")}\n`);
}

function comment({ doc }: Operation): string {
  return `/** ${doc.replaceAll("*/", "* /")} */`;
}

function functionLines(operation: Operation): string[] {
  const name = camelCase(operation.name);
  const calls = signatures(operation).map(
    (signature) => `  ${comment(operation)}\n  ${signature};`,
  );
  return [
    comment(operation),
    `const ${identifier(name)}: {\n${calls.join("\n")}\n} = /* @__PURE__ */ bind<never>("${operation.namespace}", "${operation.name}");`,
    `export { ${identifier(name)} as ${name} };`,
  ];
}

function memberLines(operation: Operation): string[] {
  const name = camelCase(operation.name);
  const members =
    operation.namespace === "property"
      ? [`readonly ${name}: ${resultType(operation, operation.overloads[0])}`]
      : signatures(operation).map((signature) => name + signature);
  return members.map((member) => `    ${comment(operation)}\n    ${member};`);
}

function writeMembers(operations: Operation[]): void {
  const [methods, properties] = ["method", "property"].map((kind) =>
    operations.filter((o) => o.namespace === kind),
  );
  const names = (chosen: Operation[]) => JSON.stringify(chosen.map(({ name }) => name));
  const parameters = operations.flatMap((o) =>
    o.overloads.flatMap((overload) => overload.parameters),
  );
  const irregular = new Set(
    parameters.map(([name]) => name).filter((name) => snakeCase(camelCase(name)) !== name),
  );
  write("members", [
    'import { defineMethods, defineProperties } from "../../engine/methods.js";',
    'import { keywords } from "../../engine/request.js";',
    isFull ? 'import "../small/members.js";' : "",
    'declare module "../../tensor.js" {\n  interface Tensor {',
    ...[...properties, ...methods].flatMap(memberLines),
    "  }\n}",
    `defineMethods(${names(methods.filter((method) => !isPrompt(method)))}, "table");`,
    `defineMethods(${names(methods.filter(isPrompt))}, "now");`,
    `defineProperties(${names(properties)});`,
    ...[...irregular].map((name) => `keywords.set("${camelCase(name)}", "${name}");`),
  ]);
}

const table = readTable(await (isFull ? openFull() : openSmall())).filter(
  ({ namespace, name }) =>
    !INTERNAL_NAMESPACES.has(namespace) &&
    !name.startsWith("_") &&
    !LEFT_OUT.has(`${namespace}.${name}`),
);
const smallTable: Operation[] = isFull
  ? JSON.parse(readFileSync(new URL("small/table.json", generated), "utf8"))
  : [];
const known = new Set(smallTable.map((operation) => JSON.stringify(operation)));
const added = table.filter((operation) => !known.has(JSON.stringify(operation)));
const namespaces = new Set(
  table.map(({ namespace }) => namespace).filter((name) => !/^(method|property)$/.test(name)),
);

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
writeFileSync(new URL("table.json", folder), JSON.stringify(table));
writeMembers(added);
for (const namespace of namespaces) {
  write(namespace, [
    'import { bind } from "../../engine/call.js";',
    'import type { Tensor } from "../../tensor.js";',
    smallTable.some((o) => o.namespace === namespace)
      ? `export * from "../small/${namespace}.js";`
      : "",
    ...added.filter((operation) => operation.namespace === namespace).flatMap(functionLines),
  ]);
}
write("nn", [
  'export * from "../../nn/index.js";',
  'export * as functional from "./functional.js";',
]);
write("index", [
  'import "./members.js";',
  'export * from "./torch.js";',
  ...["nn", ...namespaces]
    .filter((name) => name !== "torch" && name !== "functional")
    .map((name) => `export * as ${camelCase(name)} from "./${name}.js";`),
]);
