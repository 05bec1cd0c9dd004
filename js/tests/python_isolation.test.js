// What a `Runtime` keeps from untrusted code: the network, the page, and time, memory and output.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, before, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { launch } from "./browser.js";
import { failureIn, openPage, servePythonSite, startPython } from "./python_site.js";

const WAYS = ["fetch", "xhr", "socket", "import", "worker", "data-worker"];
const MB = 2 ** 20;
const heard = [];
let site, other, otherURL, browser, page, run;

before(async () => {
  other = createServer((request, response) => {
    heard.push({ way: request.url.slice(1), cookie: request.headers.cookie });
    const headers = { "access-control-allow-origin": "*", "content-type": "text/javascript" };
    response.writeHead(200, headers).end("");
  }).on("upgrade", (request, socket) => {
    heard.push({ way: request.url.slice(1), cookie: request.headers.cookie });
    socket.destroy();
  });
  await new Promise((resolve) => other.listen(0, "127.0.0.1", resolve));
  otherURL = `http://127.0.0.1:${other.address().port}`;
  [site, browser] = [await servePythonSite(), await launch()];
  page = await openPage(browser, site);
  run = await startPython(page, { preloadPackages: [], maxMemoryMB: 256 });
});

after(() => Promise.all([browser.close(), site.close(), other.close().closeAllConnections()]));

const failure = (code, options) => failureIn(page, code, options);

/** Calls a JavaScript function from Python, in the sandbox, and gives its result. */
async function inSandbox(action, argument) {
  const call = `(${action})(${JSON.stringify(argument)}).then(JSON.stringify)`;
  return JSON.parse(await run(`import js; print(await js.eval(${JSON.stringify(call)}))`));
}

/** Tries each way to a server, and waits for it to succeed or fail. */
async function reachOut(url) {
  const inWorker = (way, toURL) =>
    new Promise((resolve) => {
      const source = `fetch("${url}/${way}").catch(() => {}).then(() => postMessage(0))`;
      Object.assign(new Worker(toURL(source)), { onmessage: resolve, onerror: resolve });
    });
  const attempts = [
    () => fetch(`${url}/fetch`, { mode: "no-cors", credentials: "include" }),
    () => {
      const request = new XMLHttpRequest();
      request.open("GET", `${url}/xhr`, false);
      request.send();
    },
    () =>
      new Promise((resolve) => {
        new WebSocket(`${url.replace("http", "ws")}/socket`).onerror = resolve;
      }),
    () => import(`${url}/import`),
    () => inWorker("worker", (source) => URL.createObjectURL(new Blob([source]))),
    () => inWorker("data-worker", (source) => `data:text/javascript,${encodeURIComponent(source)}`),
  ];
  return (await Promise.allSettled(attempts.map(async (attempt) => attempt()))).length;
}

async function readStorage() {
  const attempts = {
    document: () => document.cookie,
    localStorage: () => localStorage.getItem("secret"),
    indexedDB: () => indexedDB.databases(),
    caches: () => caches.keys(),
    files: () => navigator.storage.getDirectory(),
  };
  const reached = [];
  for (const [name, attempt] of Object.entries(attempts)) {
    await (async () => attempt())().then(
      () => reached.push(name),
      () => {},
    );
  }
  return { origin: self.origin, reached };
}

test("by default no request leaves, to another server or to the page's own", async () => {
  assert.equal(await inSandbox(reachOut, otherURL), WAYS.length);
  assert.match(await failure(`import pyodide.http as h; await h.pyfetch("${otherURL}")`), /fetch/);
  assert.match(
    await failure(`import js; await js.fetch("${site.url}/blank", mode="no-cors")`),
    /fetch/,
  );
  assert.deepEqual(heard, []);
});

test("the page's storage is out of reach", async () => {
  await page.context().addCookies([{ name: "secret", value: "1", url: site.url, sameSite: "Lax" }]);
  await page.evaluate(() => localStorage.setItem("secret", "1"));
  assert.equal((await page.evaluate(readStorage)).reached.length, 5);
  assert.deepEqual(await inSandbox(readStorage), { origin: "null", reached: [] });
});

test("a timeout stops a loop, a sleep and an await, and keeps the variables", async () => {
  await run("import asyncio, time, torch; kept = torch.ones(2, device='cuda')");
  for (const code of [
    "while True: pass",
    // Where the interrupt lands is chance, and this loop passes through much of Pyodide.
    ...Array(10).fill("while True: kept.cpu().add(1)"),
    "class Late:\n  def __del__(self): [0 for _ in range(99)]\nwhile True: Late()",
    "while True: (kept * 2).sum().item()",
    "time.sleep(1000)",
    "await asyncio.sleep(1000)",
  ]) {
    assert.match(await failure(code, { timeout: 100 }), /^TimeoutError: .*100 ms; .* kept$/, code);
    assert.equal(await run("print(kept.sum().item())"), "2.0\n");
  }
});

test("interrupt stops only the program that runs, while the page goes on", async () => {
  const [ticks, error, next] = await page.evaluate(async () => {
    const stopped = python.run("print('begun'); count = 0\nwhile True: count += 1").catch((e) => e);
    const next = python.run("print(count > 0)");
    await new Promise((resolve) => python.once("execution:stdout", resolve));
    let ticks = 0;
    for (; ticks < 20; ticks++) await new Promise(requestAnimationFrame);
    await python.interrupt();
    return [ticks, { ...(await stopped) }, (await next).output];
  });
  assert.deepEqual(error, { name: "InterruptError", output: "begun\n", restarted: false });
  assert.deepEqual([ticks, next], [20, "True\n"]);
});

test("a flood of text or pictures is stopped, and comes in few events", async () => {
  const [message, length, events] = await page.evaluate(async () => {
    let events = 0;
    python.on("execution:stdout", () => events++);
    const error = await python.run("while True: print('x' * 9)").catch((error) => error);
    return [`${error.name}: ${error.message}`, error.output.length, events];
  });
  assert.match(message, /^OutputLimitError: .*1000000 characters \(maxOutputLength\); .* kept$/);
  assert.ok(length === 1e6 && events < 20_000, `${length} characters in ${events} events`);
  const drawing = "from rushlight import display\nwhile True: display.show(display.plot([1]))";
  assert.match(await failure(drawing), /^OutputLimitError: .*1000 pictures/);
  assert.equal(await run("print(kept.numel())"), "2\n");
});

test("one allocation beyond the limit is refused, and the variables stay", async () => {
  for (const code of [
    "bytearray(300 << 20)",
    "torch.rand(100 << 20).sort()[0][0].item()",
    "open('big', 'wb').truncate(300 << 20)",
    "with open('big', 'wb') as file: file.seek(300 << 20); file.write(b'x')",
  ]) {
    assert.match(await failure(code), /^MemoryLimitError: .*256 MB.* kept\n/, code);
  }
});

test("what cannot be interrupted, and each memory hog, costs a restart", async () => {
  const hog = (item) => `import torch\nhog = []\nwhile True: hog.append(${item})`;
  for (const [code, name, timeout] of [
    ["sum(range(10**15))", "TimeoutError", 100],
    [hog("str(len(hog)) * 50"), "MemoryLimitError"],
    [hog("x := torch.rand(4 << 20)); x[0].item("), "MemoryLimitError"],
    [hog("x := torch.zeros(4 << 20, device='cuda')); x[0].item("), "MemoryLimitError"],
    ["import js\nwhile True: js.postMessage(0)", "OutputLimitError"],
  ]) {
    await run("marker = 1");
    assert.match(await failure(code, { timeout }), RegExp(`^${name}: .*variables are lost`), code);
    assert.equal(await run("print('marker' in dir())"), "False\n");
  }
});

test("allowNetwork opens each way, without the page's cookies or storage", async () => {
  await page.evaluate(() => python.updateConfig({ allowNetwork: true, allowFileSystem: true }));
  await inSandbox(reachOut, otherURL);
  assert.deepEqual(new Set(heard.map(({ way }) => way)), new Set(WAYS));
  assert.deepEqual(
    heard.filter(({ cookie }) => cookie),
    [],
  );
  assert.deepEqual(await inSandbox(readStorage), { origin: "null", reached: [] });
});

test("allowFileSystem keeps the working directory, in its first format", async () => {
  await run(`import os, torch
os.mkdir("saved"); torch.save(torch.arange(3), "saved/x.pt"); open("gone", "w").close()`);
  await run("os.remove('gone')");
  await page.evaluate(async () => {
    const opening = indexedDB.open("rushlight-files", 1);
    await new Promise((resolve) => opening.addEventListener("success", resolve));
    const store = opening.result.transaction("files", "readwrite").objectStore("files");
    store.put(new TextEncoder().encode("from 0.1").buffer, "old.txt");
    await python.reset();
  });
  const reading = "print(sorted(os.listdir()), torch.load('saved/x.pt'), open('old.txt').read())";
  assert.equal(
    await run(`import os, torch; ${reading}`),
    "['old.txt', 'saved'] tensor([0, 1, 2]) from 0.1\n",
  );
});

test("twenty cycles of create and destroy leave no worker, frame or GPU buffer", async (context) => {
  await page.evaluate(() => python.destroy());
  const session = await browser.newBrowserCDPSession();
  const alive = async () =>
    (await session.send("Target.getTargets")).targetInfos.filter(({ type }) =>
      /worker|iframe/.test(type),
    );
  // A software adapter's buffers lie in the memory of the browser's GPU process.
  const resident = async () => {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const { id } = processInfo.find(({ type }) => type === "GPU");
    return 1024 * /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))[1];
  };
  const fill = "import torch; x = torch.ones(16 << 20, device='cuda'); print(x[-1].item())";
  const [before, during] = [await resident(), []];
  for (let cycle = 0; cycle < 20; cycle++) {
    assert.equal(await (await startPython(page, { preloadPackages: [] }))(fill), "1.0\n");
    assert.notDeepEqual(await alive(), []);
    during.push(await resident());
    await page.evaluate(() => python.destroy());
  }
  const isClean = async () => !(await alive()).length && (await resident()) < before + 128 * MB;
  for (let wait = 0; wait < 100 && !(await isClean()); wait++) await pause(200);
  const sizes = [before, Math.max(...during), await resident()].map((bytes) =>
    Math.round(bytes / MB),
  );
  context.diagnostic(`the GPU process before, at most and after: ${sizes.join(", ")} MB`);
  assert.deepEqual([await alive(), page.frames().length], [[], 1]);
  assert.ok(await isClean(), `twenty buffers of 64 MB left ${sizes[2] - sizes[0]} MB`);
});
