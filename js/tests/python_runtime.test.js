// `Runtime` in Chromium: runs, output, errors, values, packages and its end, with a GPU and without.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launch } from "./browser.js";
import {
  examples,
  failureIn,
  openPage,
  REPOSITORY,
  servePythonSite,
  startPython,
  WHEELS,
} from "./python_site.js";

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

const failure = (code, options, at = page) => failureIn(at, code, options);

test("cuda is WebGPU, and variables stay between runs", async () => {
  assert.equal(await run(ASKS_FOR_A_GPU), "cuda 3.0\n");
  assert.equal(await run("print(device, __name__, end='é')"), "cuda __main__é");
  assert.equal(await run("import asyncio; await asyncio.sleep(0); print(1)"), "1\n");
});

test("the manual's examples run", async () => {
  const blocks = (language) => examples("browser-python.md", language);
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

test("output can be left out of the result and of events, which carry their figures", async () => {
  const { outputs, events } = await page.evaluate(async () => {
    const [outputs, events] = [[], {}];
    const names = ["operation:start", "operation:complete", "execution:stdout", "gc:complete"];
    for (const name of names) python.once(name, (event) => Object.assign(events, event));
    for (const off of ["streamOutput", "captureOutput", "captureStdout"]) {
      const code = `import sys; print("${off}"); print("!", file=sys.stderr)`;
      outputs.push((await python.run(code, { [off]: false })).output);
    }
    await python.forceGC();
    return { outputs, events };
  });
  assert.deepEqual(outputs, ["streamOutput\n!\n", "", "!\n"]);
  assert.match(events.output, /^captureOutput/);
  assert.equal(events.codeLength, 62);
  assert.ok(events.executionTime > 0 && events.memoryUsage > 1e7 && events.timestamp > 0);
  assert.ok(events.freedBytes >= 0);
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

test("values cross both ways unchanged", async () => {
  const sent = await page.evaluate(async () => {
    const value = {
      plain: [null, true, 'é"\n', -3, 0.1, Number.NaN, -Infinity, -0, 2n ** 70n, ["list", 1]],
      keyed: new Map([[1, "one"]]),
      shorts: new Int16Array([0, -2, 3]).subarray(1),
      longs: new BigInt64Array([2n ** 62n + 1n]),
      matrix: { data: new Float64Array([1, 2, 3, 4, 5, 6]), shape: [2, 3], dtype: "float64" },
      half: { data: new Float32Array([0.5]), shape: [], dtype: "bfloat16" },
      empty: { data: new Uint8Array(), shape: [0, 2], dtype: "bool" },
    };
    await python.setGlobal("value", value);
    return [value, await python.getGlobal("value")].map((one) => ({
      ...one,
      keyed: [...one.keyed],
    }));
  });
  assert.deepEqual(sent[1], sent[0]);
  assert.equal(
    await run("print(value['plain'][3:9], repr(value['shorts']), value['matrix'].sum(1).tolist())"),
    `[-3, 0.1, nan, -inf, -0.0, ${2n ** 70n}] array([-2,  3], dtype=int16) [6.0, 15.0]\n`,
  );
});

test("tensors cross between the page's engine and Python's GPU", async () => {
  const [value, again] = await page.evaluate(async () => {
    const rl = await import("/rushlight/dist/index.js");
    const globals = {
      x: rl.tensor([
        [1, 2, 3],
        [4, 5, 6],
      ]),
    };
    await python.run("y = (x.cuda().requires_grad_() * 2).T", { globals });
    const value = await python.getGlobal("y");
    return [value, await rl.tensor(value.data).reshape(value.shape).tolist()];
  });
  const data = new Float32Array([2, 8, 4, 10, 6, 12]);
  assert.deepEqual(value, { data, shape: [3, 2], dtype: "float32" });
  assert.deepEqual(again[2], [6, 12]);
});

test("values that cannot cross are refused by name", async () => {
  await run("loop = []; loop.append(loop); odd = {'__proto__': {'polluted': 1}}");
  const messages = await page.evaluate(async () => {
    const calls = [
      python.setGlobal("a", new Date()),
      python.setGlobal("a", { data: new Float32Array(5), shape: [2, 3] }),
      python.setGlobal("not a name", 1),
      python.getGlobal("torch"),
      python.getGlobal("loop"),
    ];
    return (await Promise.allSettled(calls)).map(({ reason }) => reason.message);
  });
  const expected = [
    /a Date cannot/,
    /5 numbers do not fill/,
    /not a name/,
    /a module cannot/,
    /nested/,
  ];
  for (const [at, pattern] of expected.entries()) assert.match(messages[at], pattern);
  assert.equal(
    await page.evaluate(async () => (await python.getGlobal("odd")).polluted),
    undefined,
  );
});

test("variables can be deleted, and clearState keeps only imports", async () => {
  await run("from torch.nn import Linear as L\nfrom math import *\none = two = 1");
  const answers = await page.evaluate(async () => [
    await python.deleteGlobal("one"),
    await python.deleteGlobal("one"),
    await python.getGlobal("one"),
    await python.clearState(),
  ]);
  assert.deepEqual(answers, [true, false, undefined, undefined]);
  assert.equal(
    await run("print('two' in dir(), L is torch.nn.Linear, floor(pi))"),
    "False True 3\n",
  );
});

test("pictures come as they change, and the last value can be shown", async () => {
  const { seen, pictures, output } = await page.evaluate(async () => {
    const seen = [];
    python.once("execution:picture", ({ text }) => seen.push(text));
    const code = `from rushlight import display
curves = display.Curves()
for step in range(50): curves.add(loss=step)
6 * 7`;
    return { seen, ...(await python.run(code, { showResult: true })) };
  });
  assert.deepEqual(seen, ["<plot of loss: 0>"]);
  assert.deepEqual([output, ...pictures.map(({ text }) => text)], ["42\n", "<plot of loss: 49>"]);
});

test("profiles, statistics and collections follow the options", async () => {
  const { events, profile, stats } = await page.evaluate(async () => {
    const events = [];
    for (const name of ["config:updated", "memory:warning", "gc:start", "gc:complete"]) {
      python.once(name, (event) => events.push([name, event.restarted ?? event.freedBytes > 1e7]));
    }
    await python.updateConfig({ enableProfiling: true, gcThreshold: 0 });
    const { profile } = await python.run(`import gc; gc.collect()
cycle = [torch.arange(1e7).sin()]; cycle.append(cycle); cycle[0].sum().item(); del cycle`);
    await python.updateConfig({ enableProfiling: false, gcThreshold: 0.8 });
    return { events, profile, stats: python.getStats() };
  });
  assert.deepEqual(events, [
    ["config:updated", false],
    ["memory:warning", false],
    ["gc:start", false],
    ["gc:complete", true],
  ]);
  assert.ok(profile.kernels >= 1 && profile.peakBytes >= 4e7, JSON.stringify(profile));
  assert.deepEqual([stats.device, stats.starts, stats.packages], ["webgpu", 1, ["numpy"]]);
  assert.ok(stats.operations > stats.errors && stats.errors > 0 && stats.memory.python > 1e7);
});

test("packages come from Pyodide's lock file and from an index", async () => {
  const wheel = readdirSync(WHEELS).find((name) => name.startsWith("pluggy"));
  const sha256 = createHash("sha256")
    .update(readFileSync(join(WHEELS, wheel)))
    .digest("hex");
  const requires_dist = ["Packaging>=20", "absent; extra == 'test'"];
  for (const [name, digest] of [
    ["elsewhere", sha256],
    ["damaged", "0".repeat(64)],
  ]) {
    const urls = [{ url: `/pyodide/${wheel}`, digests: { sha256: digest } }];
    mkdirSync(join(site.root, "index", name), { recursive: true });
    writeFileSync(
      join(site.root, "index", name, "json"),
      JSON.stringify({ info: { requires_dist }, urls }),
    );
  }
  const [events, message] = await page.evaluate(async () => {
    const events = [];
    for (const name of ["packages:loading", "packages:loaded", "packages:error"]) {
      python.once(name, ({ packages }) => events.push(packages.join()));
    }
    await python.updateConfig({ packageIndexURL: "/index" });
    const loading = python.loadPackages(["damaged", "iniconfig", "elsewhere", "absent"]);
    return [events, await loading.catch((error) => error.message)];
  });
  assert.deepEqual(events, [
    "damaged,iniconfig,elsewhere,absent",
    "iniconfig,elsewhere",
    "damaged,absent",
  ]);
  assert.match(message, /^cannot load damaged: .*\ncannot load absent: .*404$/);
  await run("import iniconfig, packaging, pluggy");
});

test("SymPy, NetworkX and Plotly load, and take tensors", async () => {
  const folder = join(WHEELS, "libraries");
  symlinkSync(folder, join(site.root, "libraries"));
  const wheels = readdirSync(folder).filter((name) => name.endsWith(".whl"));
  const urls = wheels.map((name) => `/libraries/${name}`);
  const own = await openPage(browser, site);
  const runThere = await startPython(own);
  await own.evaluate((urls) => python.loadPackages(urls), urls);
  const output = await runThere(`
import networkx, plotly.graph_objects, sympy, torch
t, x = sympy.Symbol("t"), torch.tensor([1.0, 2.0], requires_grad=True)
sympy.lambdify(t, t**3 + sympy.Abs(t), "torch")(x).sum().backward()
roads = networkx.from_numpy_array(torch.ones(3).diag(1).numpy())
line = plotly.graph_objects.Figure(plotly.graph_objects.Scatter(y=x.grad))
print(line.data[0].y.tolist(), networkx.diameter(roads), "scatter" in line.to_json())`);
  assert.equal(output, "[4.0, 13.0] 3 True\n");
  await own.close();
});

test("an MLP's training step is three times as fast as in NumPy", async (context) => {
  const output = await run(readFileSync(join(REPOSITORY, "benchmarks", "browser_mlp.py"), "utf8"));
  context.diagnostic(output.trim());
  assert.ok(Number(/([\d.]+)x/.exec(output)[1]) >= 3, output);
});

test("bad options are refused by name", async () => {
  assert.match(await failure("1", { timeout: -1 }), /TypeError: run: timeout must be a number/);
  assert.match(await failure(3), /TypeError: run: the code must be a string/);
  await assert.rejects(
    page.evaluate(() => void new Runtime({ strictSecurity: true })),
    /there is no option "strictSecurity"/,
  );
  await assert.rejects(
    page.evaluate(() => python.updateConfig({ maxMemoryMB: 1 })),
    /maxMemoryMB must be a number from 128 to 4096/,
  );
});

test("a fatal error of Python is reported, and the next run works", async () => {
  assert.match(await failure("import os; os.abort()"), /Python has stopped/);
  assert.equal(await run("import pluggy; print('torch' in dir())"), "False\n");
});

test("reset stops the program, and starts afresh", async () => {
  const [name, events] = await page.evaluate(async () => {
    const stopped = python.run("while True: pass").catch((error) => error.name);
    await new Promise((resolve) => python.once("operation:start", resolve));
    const events = [];
    for (const name of ["init:start", "init:progress", "init:complete", "reset:complete"]) {
      python.on(name, ({ stage }) => events.push(stage ?? name));
    }
    await python.reset();
    return [await stopped, events];
  });
  assert.equal(name, "InterruptError");
  assert.equal(events.join(), "init:start,python,packages,torch,init:complete,reset:complete");
  assert.match(await failure("import pluggy"), /ModuleNotFoundError/);
});

test("destroy rejects what is unfinished", async () => {
  const messages = await page.evaluate(async () => {
    const runs = Promise.allSettled([python.run("while True: pass"), python.run("1")]);
    await new Promise((resolve) => python.once("operation:start", resolve));
    await python.destroy();
    return (await runs).map(({ reason }) => reason.message);
  });
  assert.deepEqual(messages, Array(2).fill("this Runtime has been destroyed"));
  assert.match(await failure("1"), /destroyed/);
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
      await page.route("**/python_worker.js", async (route) => {
        const removal = "delete WebAssembly.Suspending; delete WebAssembly.promising;";
        const response = await route.fetch();
        await route.fulfill({
          response,
          body: (await response.text()).replace('= "', `= "${removal}`),
        });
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
