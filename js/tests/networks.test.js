// Runs the suite of tensor networks and Fourier transforms on Node and in Chromium.

import { test } from "node:test";
import { launch, serve, withPage } from "./browser.js";
import { PACKAGE } from "./programs.js";
import { run } from "./suites/networks.js";

test("networks on Node", async () => run(await import("../dist/full.js"), "cpu"));

test("networks in Chromium", { timeout: 240_000 }, async (context) => {
  const [server, browser] = [await serve(PACKAGE), await launch()];
  context.after(() => Promise.all([server.close(), browser.close()]));
  const inPage = async () => {
    const { run } = await import("/tests/suites/networks.js");
    for (const device of ["cpu", "webgpu"]) await run(await import("/dist/full.js"), device);
  };
  await withPage(browser, `${server.url}/blank`, (page) => page.evaluate(inPage));
});
