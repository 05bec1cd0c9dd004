// Runs the suites of what only `rushlight/full` has, on Node and in Chromium.

import { test } from "node:test";
import { launch, serve, withPage } from "./browser.js";
import { PACKAGE } from "./programs.js";

for (const suite of ["networks", "science"]) {
  test(`${suite} on Node`, async () => {
    const { run } = await import(`./suites/${suite}.js`);
    await run(await import("../dist/full.js"), "cpu");
  });

  test(`${suite} in Chromium`, { timeout: 240_000 }, async (context) => {
    const [server, browser] = [await serve(PACKAGE), await launch()];
    context.after(() => Promise.all([server.close(), browser.close()]));
    const inPage = async (name) => {
      const { run } = await import(`/tests/suites/${name}.js`);
      for (const device of ["cpu", "webgpu"]) await run(await import("/dist/full.js"), device);
    };
    await withPage(browser, `${server.url}/blank`, (page) => page.evaluate(inPage, suite));
  });
}
