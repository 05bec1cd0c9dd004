// `Runtime` in Chromium: runs, output, errors, limits and its end, with a GPU and without.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launch } from "./browser.js";
import { PACKAGE, run as runProgram, tool } from "./programs.js";
import { openPage, REPOSITORY, servePythonSite, startPython } from "./python_site.js";

const ASKS_FOR_A_GPU = `
import torch
device = "cuda" if torch.cuda.is_available() else "cpu"
print(device, torch.ones(3, device=device).sum().item())`;

let site, browser, page, run;

before(async () => {
  [site, browser] = [await servePythonSite(), await launch()];
  page = await openPage(browser, site);
  run = await startPython(page);
});

after(() => Promise.all([browser.close(), site.close()]));

/** The name and message of the error with which a run of the page's `python` rejects. */
function failure(code, options, at = page) {
  const attempt = ([code, options]) =>
    python.run(code, options).then(
      () => "no error",
      (error) => `${error.name}: ${error.message}`,
    );
  return at.evaluate(attempt, [code, options]);
}

test("cuda is WebGPU, and variables stay between runs", async () => {
  assert.equal(await run(ASKS_FOR_A_GPU), "cuda 3.0\n");
  assert.equal(await run("print(device, __name__, end='é')"), "cuda __main__é");
  assert.equal(await run("import asyncio; await asyncio.sleep(0); print(1)"), "1\n");
});

test("the manual's examples run", async () => {
  const manual = readFileSync(join(REPOSITORY, "docs", "browser-python.md"), "utf8");
  const blocks = (language) =>
    [...manual.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms"))].map((m) => m[1]);
  assert.ok(blocks("js").length > 0 && blocks("python").length > 0);
  for (const code of blocks("python")) await run(code);
  const module = blocks("js")
    .join("")
    .replace('"rushlight/python"', `"${site.url}/rushlight/dist/python/index.js"`);
  const logged = page.waitForEvent("console", { timeout: 120_000 });
  await page.evaluate(async (module) => {
    await import(URL.createObjectURL(new Blob([module], { type: "text/javascript" })));
  }, module);
  assert.equal((await logged).text(), "3.0\n");
});

test("output arrives while the program runs, and events come in order", async () => {
  const { events, gap, output } = await page.evaluate(async () => {
    const events = [];
    const names = ["operation:start", "execution:stdout", "operation:complete"];
    const listeners = names.map(
      (name) => (event) => events.push({ name, at: Date.now(), ...event }),
    );
    for (const [place, name] of names.entries()) python.on(name, listeners[place]);
    const code = `import sys, time
print("a")
end = time.time() + 0.5
while time.time() < end: pass
print("b", file=sys.stderr)`;
    const { output } = await python.run(code, { taskId: "mine", captureStderr: false });
    for (const [place, name] of names.entries()) python.off(name, listeners[place]);
    await python.run("print('unheard')");
    return { events, gap: events.at(-1).at - events[1].at, output };
  });
  assert.deepEqual(
    events.map(({ name, taskId, stream, output }) => [name, taskId, stream, output].join()),
    [
      "operation:start,mine,,",
      "execution:stdout,mine,stdout,a\n",
      "execution:stdout,mine,stderr,b\n",
      "operation:complete,mine,,",
    ],
  );
  assert.ok(gap > 100, `the first line came only ${gap} ms before the end`);
  assert.equal(output, "a\n");
});

test("runs take turns", async () => {
  const outputs = await page.evaluate(async () => {
    const first = python.run("import asyncio; await asyncio.sleep(0.1); turn = 1; print('one')");
    const runs = await Promise.allSettled([first, python.run("1/0"), python.run("print(turn)")]);
    return runs.map(({ value, reason }) => value?.output ?? reason.name);
  });
  assert.deepEqual(outputs, ["one\n", "PythonError", "1\n"]);
});

test("an exception rejects with its traceback, and Python goes on", async () => {
  const message = await failure("import torch\ntorch.ones(2) @ torch.ones(3)");
  assert.match(
    message,
    /^PythonError: Traceback.*\n {2}File "<run \d+>", line 2.*\n {4}torch.ones/,
  );
  assert.match(message, /\nRuntimeError: matmul: .*$/);
  assert.doesNotMatch(message, /_pyodide/);
  assert.match(await failure("def"), /SyntaxError/);
  assert.match(await failure("input()"), /OSError/);
  assert.match(await failure("raise SystemExit(3)"), /SystemExit: 3/);
  assert.equal(await run("print(device); raise SystemExit"), "cuda\n");
});

test("a flood of output is cut, and comes in few messages", async () => {
  const [length, ending, messages] = await page.evaluate(async () => {
    let messages = 0;
    const count = () => messages++;
    python.on("execution:stdout", count);
    const { output } = await python.run("for _ in range(100_000): print('x' * 199)");
    python.off("execution:stdout", count);
    return [output.length, output.slice(-50), messages];
  });
  assert.ok(length > 2 ** 24 && length < 2 ** 24 + 100 && messages < 50_000, `${messages}`);
  assert.match(ending, /is dropped\]\n$/);
});

test("bad options are refused by name", async () => {
  assert.match(await failure("1", { timeout: -1 }), /TypeError: run: timeout must be a number/);
  assert.match(await failure(3), /TypeError: run: the code must be a string/);
  await assert.rejects(
    page.evaluate(() => void new Runtime({ maxMemoryMB: 1 })),
    /there is no option "maxMemoryMB"/,
  );
});

test("an endless loop is stopped, and the next run has a fresh Python", async () => {
  assert.match(await failure("while True: pass", { timeout: 200 }), /^TimeoutError: .*200 ms/);
  assert.equal(await run("print('device' in dir())"), "False\n");
});

test("a fatal error of Python is reported, and the next run works", async () => {
  assert.match(await failure("import os; os.abort()"), /Python has stopped/);
  assert.equal(await run("print(1)"), "1\n");
});

test("destroy rejects what is unfinished, and leaves no worker", async () => {
  const [worker, ...others] = page.workers();
  const closed = worker.waitForEvent("close");
  const messages = await page.evaluate(async () => {
    const runs = Promise.allSettled([python.run("while True: pass"), python.run("1")]);
    await new Promise((resolve) => python.once("operation:start", resolve));
    await python.destroy();
    return (await runs).map(({ reason }) => reason.message);
  });
  assert.deepEqual(messages, Array(2).fill("this Runtime has been destroyed"));
  await closed;
  assert.deepEqual(others, []);
  assert.match(await failure("1"), /destroyed/);
});

test("it works in a Vite build, under a sub-path", async () => {
  const project = join(site.root, "app");
  mkdirSync(join(project, "node_modules"), { recursive: true });
  symlinkSync(PACKAGE, join(project, "node_modules", "rushlight"));
  const script = 'import { Runtime } from "rushlight/python"; globalThis.Runtime = Runtime;';
  writeFileSync(join(project, "index.html"), `<script type="module">${script}</script>`);
  await runProgram(tool("vite"), ["build", "--base=./"], { cwd: project });
  const built = await browser.newPage();
  await built.goto(`${site.url}/app/dist/`);
  const run = await startPython(built, { preloadPackages: [] });
  assert.equal(await run(ASKS_FOR_A_GPU), "cuda 3.0\n");
  await built.close();
});

test("a wrong folder is named", async () => {
  await assert.rejects(
    startPython(page, { pyodideIndexURL: "/nowhere" }),
    /nowhere\/pyodide.mjs could not be loaded/,
  );
});

test("with enableWebGPU off, and without NumPy's wheel, it runs on the CPU", async () => {
  const run = await startPython(page, { enableWebGPU: false, pyodideIndexURL: "/bare/" });
  assert.equal(await run(ASKS_FOR_A_GPU), "cpu 3.0\n");
  assert.match(await failure("torch.ones(1).cuda()"), /not available: enableWebGPU is false/);
  await page.evaluate(() => python.destroy());
});

for (const [lack, options, reason] of [
  ["an adapter", { webgpu: false }, /adapter|WebGPU/],
  ["JSPI", {}, /JSPI/],
]) {
  test(`without ${lack} it runs on the CPU, and says so once`, async (context) => {
    const other = await launch(options);
    context.after(() => other.close());
    const page = await openPage(other, site);
    if (lack === "JSPI") {
      await page.route("**/python/worker.js", async (route) => {
        const removal = "delete WebAssembly.Suspending; delete WebAssembly.promising;";
        const response = await route.fetch();
        await route.fulfill({ response, body: removal + (await response.text()) });
      });
    }
    const run = await startPython(page, { preloadPackages: [] });
    const [notice, result] = (await run(ASKS_FOR_A_GPU)).split("\n");
    assert.match(notice, /^Rushlight runs on the CPU: /);
    assert.match(notice, reason);
    assert.equal(result, "cpu 3.0");
    assert.equal(await run(ASKS_FOR_A_GPU), "cpu 3.0\n");
    assert.match(await failure("torch.ones(1, device='cuda')", {}, page), reason);
  });
}
