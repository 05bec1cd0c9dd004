// Runs the suites on Node, on Bun and in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launch, serve, withPage } from "./browser.js";
import { NODE, PACKAGE, run, tool } from "./programs.js";

function report(outcomes) {
  const failures = Object.entries(outcomes).filter(([, failure]) => failure);
  assert.ok(Object.keys(outcomes).length > 50);
  assert.ok(failures.length === 0, failures.map((pair) => pair.join(": ")).join("\n\n"));
}

for (const [runtime, backend, device] of [
  ["Node", "native", "cpu"],
  ["Node", "native", "webgpu"],
  ["Node", "wasm", "cpu"],
  ["Bun", "native", "cpu"],
  ["Bun", "wasm", "cpu"],
]) {
  test(`${runtime}, ${backend}, ${device}`, async () => {
    const program = runtime === "Node" ? NODE : tool("bun");
    const printed = JSON.parse(
      await run(program, ["tests/run_suites.js", device], { env: { RUSHLIGHT_BACKEND: backend } }),
    );
    assert.equal(printed.backend, backend);
    report(printed.outcomes);
  });
}

test("a native library and the engine read each other's DLPack", () =>
  run(tool("bun"), ["tests/dlpack_on_bun.js"], { env: { RUSHLIGHT_BACKEND: "native" } }));

for (const device of ["cpu", "webgpu"]) {
  test(`Chromium, ${device}`, async (context) => {
    const [server, browser] = [await serve(PACKAGE), await launch()];
    context.after(() => Promise.all([server.close(), browser.close()]));
    const inPage = async (device) => {
      const { runSuites } = await import("/tests/suites/index.js");
      return runSuites(await import("/dist/index.js"), device);
    };
    report(await withPage(browser, `${server.url}/blank`, (page) => page.evaluate(inPage, device)));
  });
}
