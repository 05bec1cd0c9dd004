// The packed package in an empty project: the examples and the manual, as a user would run them.
// RUSHLIGHT_TARBALL names a tarball to test in place of this build.

import assert from "node:assert/strict";
import {
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";
import { launch, serve, withPage } from "./browser.js";
import { NODE, PACKAGE, run, tool } from "./programs.js";

const project = mkdtempSync(join(tmpdir(), "rushlight-"));
const inProject = (program, args, env) => run(program, args, { cwd: project, env });
let browser;

async function lossesInPython(...args) {
  const python = process.env.RUSHLIGHT_PYTHON ?? "python3";
  const env = { PYTHONPATH: `${PACKAGE}../python` };
  return JSON.parse(
    await inProject(python, [`${PACKAGE}tests/examples_in_python.py`, ...args], env),
  );
}

function assertNear(losses, expected) {
  assert.equal(losses.length, expected.length);
  for (const [step, loss] of losses.entries()) {
    assert.ok(
      Math.abs(loss - expected[step]) < 1e-3 * expected[step] + 1e-5,
      `${loss} is not ${expected[step]}`,
    );
  }
}

before(async () => {
  const pack = async () =>
    join(project, (await run("npm", ["pack", "--silent", "--pack-destination", project])).trim());
  const tarball = process.env.RUSHLIGHT_TARBALL ?? (await pack());
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  await inProject("npm", ["install", "--prefer-offline", "--no-audit", tarball]);
  cpSync(`${PACKAGE}../examples/typescript`, project, { recursive: true });

  const manual = readFileSync(`${PACKAGE}../docs/typescript.md`, "utf8");
  writeFileSync(
    join(project, "manual.ts"),
    [...manual.matchAll(/^```ts\n(.*?)^```/gms)].map((block) => block[1]).join("\n"),
  );
  const strictly = [
    "--strict",
    "--target",
    "es2022",
    "--module",
    "nodenext",
    "--allowJs",
    "--outDir",
    "compiled",
  ];
  // The project has no types for Node, as that of a page would not.
  await inProject(tool("tsc"), [...strictly, "train.ts", "manual.ts", "spirals.js"]);
  browser = await launch();
});

after(async () => {
  await browser?.close();
  rmSync(project, { recursive: true });
});

async function trainScript(program, script, device, backend) {
  const printed = await inProject(program, [script, device, "rings.safetensors"]);
  assert.ok(printed.startsWith(`${backend} on ${device}`), printed);
  const losses = [...printed.matchAll(/loss (\S+)/g)].map((match) => Number(match[1]));
  const expected = await lossesInPython("rings", "rings.safetensors");
  assertNear(
    losses,
    expected.filter((_, step) => step % 20 === 19),
  );
  assert.ok(Number(/accuracy (\S+)/.exec(printed)[1]) > 0.95);
}

async function trainPage(folder, device) {
  const server = await serve(folder);
  try {
    const shown = await withPage(browser, `${server.url}/?device=${device}`, async (page) => {
      const status = await page.waitForSelector("#status[data-losses]", { timeout: 200_000 });
      assert.match(await status.textContent(), new RegExp(`on ${device}:`));
      return status.getAttribute("data-losses");
    });
    const losses = shown.split(",").map(Number);
    // Later, training amplifies the differences in rounding.
    assertNear(losses.slice(0, 50), (await lossesInPython("spirals")).slice(0, 50));
    assert.ok(losses.at(-1) < 0.05, `the last loss is ${losses.at(-1)}`);
    assert.deepEqual(
      [...server.requested].filter((file) => file.includes("full")),
      [],
    );
  } finally {
    server.close();
  }
}

for (const device of ["cpu", "webgpu"]) {
  test(`the script trains on Node, on ${device}`, () =>
    trainScript(NODE, "compiled/train.js", device, "native"));
  test(`the script trains on Bun, on ${device}`, () =>
    trainScript(tool("bun"), "train.ts", device, "native"));
  test(`the page trains as plain modules, on ${device}`, () => trainPage(project, device));
  test(`the page trains in a Vite build, on ${device}`, async () => {
    await inProject(tool("vite"), ["build"]);
    assert.equal(
      readdirSync(join(project, "dist/assets")).filter((file) => file.endsWith(".wasm")).length,
      1,
    );
    await trainPage(join(project, "dist"), device);
  });
}

/** Without the names of its functions, which only a development build has. */
function withoutCustomSections(module) {
  const kept = [module.subarray(0, 8)];
  for (let start = 8; start < module.length; ) {
    let [size, end] = [0, start + 1];
    do size += (module[end] & 127) * 128 ** (end - start - 1);
    while (module[end++] >= 128);
    if (module[start] !== 0) kept.push(module.subarray(start, end + size));
    start = end + size;
  }
  return Buffer.concat(kept);
}

test("a page downloads less than 1.5 MB, gzipped", async (context) => {
  const server = await serve(join(project, "node_modules/rushlight"));
  context.after(server.close);
  const load = (page) => page.evaluate(() => import("/dist/index.js").then(() => {}));
  await withPage(browser, `${server.url}/blank`, load);
  const contents = (file) =>
    file.endsWith(".wasm") ? withoutCustomSections(readFileSync(file)) : readFileSync(file);
  const bytes = [...server.requested].reduce(
    (sum, file) => sum + gzipSync(contents(file)).length,
    0,
  );
  context.diagnostic(`${bytes} bytes in ${server.requested.size} files`);
  assert.ok(
    bytes > 5e5 && bytes < 1.5e6,
    `${bytes} bytes: move a family of operations to rushlight/full`,
  );
});

test("the manual's examples run", async () => {
  for (const backend of ["native", "wasm"]) {
    await inProject(NODE, ["compiled/manual.js"], { RUSHLIGHT_BACKEND: backend });
  }
});

test("without a native build that fits, Node uses wasm", async () => {
  const native = join(project, "node_modules/rushlight/native");
  renameSync(native, `${native}-elsewhere`);
  await trainScript(NODE, "compiled/train.js", "cpu", "wasm");
});
