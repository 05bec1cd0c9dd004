// The client of `rl.remote`. tests/remote checks the servers' protocol, from Python.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import * as rl from "../dist/index.js";
import { launch, serve, withPage } from "./browser.js";
import { NODE, PACKAGE, run, tool } from "./programs.js";

const { nn, remote } = rl;
const SERVERS = {
  Python: [process.env.RUSHLIGHT_PYTHON ?? "python3", `${PACKAGE}../tests/remote/served.py`],
  Node: [NODE, `${PACKAGE}../tests/remote/served.js`],
  Bun: [tool("bun"), `${PACKAGE}../tests/remote/served.js`],
};

/** Starts a process that serves `servedModel()`, and gives its URL. */
async function start(context, language, options = {}) {
  const [program, script] = SERVERS[language];
  const env = { ...process.env, PYTHONPATH: `${PACKAGE}../python` };
  const child = spawn(program, [script, JSON.stringify({ port: 0, ...options })], { env });
  context.after(() => child.kill("SIGKILL"));
  child.stderr.pipe(process.stderr);
  const [line] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  return `${line}`.trim();
}

function servedModel() {
  rl.manualSeed(1);
  const model = new nn.Sequential(new nn.Linear(4, 8), new nn.Tanh(), new nn.Linear(8, 2));
  return [model, new rl.optim.SGD(model.parameters(), { lr: 0.1, momentum: 0.9 })];
}

const stateOf = (model) => rl.cat(model.parameters().map((x) => x.detach().flatten()));

async function assertClose(found, expected) {
  const difference = await rl.tensor(found).sub(expected).abs().max().item();
  assert.ok(difference < 1e-5, `they differ by ${difference}`);
}

/** Trains a layer of its own under `first` and `second`. It runs in a page too. */
async function trainChain(rl, first, second, device, afterStep = () => {}) {
  rl.manualSeed(2);
  const near = new rl.nn.Linear(3, 4).to(device);
  const optimizer = new rl.optim.SGD(near.parameters(), { lr: 0.1 });
  for (let step = 0; step < 20; step++) {
    const x = rl.arange(18).add(step).sin().view(6, 3).to(device);
    const middle = await first.forward(near.forward(x));
    const output = await second.forward(rl.cat([middle, middle.tanh()], 1));
    optimizer.zeroGrad();
    await output.sub(x.index(":", ":2")).square().mean().backwardAsync();
    optimizer.step();
    afterStep();
  }
  return near.weight.tolist();
}

for (const device of ["cpu", "webgpu"]) {
  test(`Chromium on ${device}, Python and Node train as one process does`, async (context) => {
    const [site, browser] = [await serve(PACKAGE), await launch()];
    context.after(() => Promise.all([site.close(), browser.close()]));
    const token = "secret";
    const options = { token, origins: [site.url] };
    const urls = [await start(context, "Python", options), await start(context, "Node", options)];
    const inPage = `import("/dist/index.js").then((rl) => {
      const models = ${JSON.stringify(urls)}.map((url) => new rl.remote.Model(url, { token: "secret" }));
      return (${trainChain})(rl, ...models, "${device}");
    })`;
    const near = await withPage(browser, `${site.url}/blank`, (page) => page.evaluate(inPage));
    assert.ok(![...site.requested].some((file) => file.endsWith("listener.js")));

    const parts = [servedModel(), servedModel()];
    const expected = await trainChain(rl, parts[0][0], parts[1][0], "cpu", () => {
      for (const [, optimizer] of parts) {
        optimizer.step();
        optimizer.zeroGrad();
      }
    });
    await assertClose(near, rl.tensor(expected));
    for (const [place, url] of urls.entries()) {
      const found = await remote.fetch(`${url}/state`, null, { token });
      await assertClose(await found.tolist(), stateOf(parts[place][0]));
    }
  });
}

test("a page learns of a wrong token, and of an origin that is not listed", async (context) => {
  const [site, browser] = [await serve(PACKAGE), await launch()];
  context.after(() => Promise.all([site.close(), browser.close()]));
  const guarded = await start(context, "Python", { token: "secret", origins: [site.url] });
  const closed = await start(context, "Node");
  const inPage = async (urls) => {
    const rl = await import("/dist/index.js");
    const failure = (url) => rl.remote.fetch(`${url}/count`).catch((error) => error.message);
    return Promise.all([...urls.map(failure), rl.remote.serve({}).catch((error) => error.message)]);
  };
  const failures = await withPage(browser, `${site.url}/blank`, (page) =>
    page.evaluate(inPage, [guarded, closed]),
  );
  assert.match(failures[0], /401: the token is missing or wrong/);
  assert.match(failures[1], /among the server's origins\?/);
  assert.match(failures[2], /a browser cannot listen/);
});

for (const language of Object.keys(SERVERS)) {
  test(`a pass that goes three times through ${language} is one update`, async (context) => {
    const [url, [model, optimizer]] = [await start(context, language), servedModel()];
    const far = new remote.Model(url);
    const gradient = async (layer) => {
      const x = rl.arange(24).sin().view(6, 4).requiresGrad_();
      const [a, b] = await Promise.all([layer.forward(x), layer.forward(x.mul(2))]);
      const c = await layer.forward(b.repeat(1, 2));
      await a.mul(c).mean().backwardAsync();
      return x.grad;
    };
    for (let step = 0; step < 3; step++) {
      await assertClose(await (await gradient(far)).tolist(), await gradient(model));
      optimizer.step();
      optimizer.zeroGrad();
    }
    const plain = await rl.noGrad(() => far.forward(rl.ones([4])));
    assert.equal(plain.requiresGrad, false);
    await assertClose(await plain.tolist(), model.forward(rl.ones([4])));
    assert.deepEqual(await remote.fetch(`${url}/status`), { updates: 3, late: 0, graphs: 0 });

    const [big, exact] = [rl.rand([3 << 20]), rl.tensor([2n ** 62n + 1n])];
    for (const x of [big, exact]) assert.ok(await x.equal(await remote.fetch(`${url}/echo`, x)));
    assert.equal(await remote.fetch(`${url}/echo`), null);
    const small = await start(context, language, { max_body_bytes: 1000 });
    await assert.rejects(remote.fetch(`${small}/echo`, big), { status: 413 });
  });
}

test("routes, gradient functions and chained servers", async (context) => {
  const triple = (_, x) => x.mul(3);
  const onError = (error) => ({ failed: error.name });
  const inner = await remote.serve({ forward: triple, default: triple }, { port: 0, onError });
  const far = new remote.Model(inner.url);
  const outer = await remote.serveModel(async (x) => (await far.forward(x)).add(x), null, {
    port: 0,
  });
  context.after(() => Promise.all([inner.close(), outer.close()]));
  assert.deepEqual(await remote.fetch(inner.url), { failed: "TypeError" });

  const x = rl.tensor([1, 2], { requiresGrad: true });
  const gradFn = (gradient) => remote.fetch(inner.url, gradient);
  const y = await remote.fetch(inner.url, x, { gradFn });
  const loss = (await new remote.Model(outer.url).forward(y)).sum();
  assert.throws(() => loss.backward({ retainGraph: true }), /await loss.backwardAsync\(\)/);
  await loss.backwardAsync();
  assert.deepEqual([await loss.item(), await x.grad.tolist()], [36, [12, 12]]);
});

test("only connection errors are retried, under one name", async (context) => {
  const names = [];
  const mock = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    names.push(rl.safetensors.decode(body).metadata.request);
    if (request.url.includes("broken")) request.socket.destroy();
    if (request.url.includes("failing")) response.writeHead(502).end("from a proxy");
    if (request.url.includes("garbled")) response.end("<html>");
  }).listen(0, "127.0.0.1");
  context.after(() => mock.close().closeAllConnections());
  await once(mock, "listening");
  const call = (path, options) =>
    new remote.Model(`http://127.0.0.1:${mock.address().port}/${path}`, options).forward(
      rl.ones([1]),
    );
  await assert.rejects(call("broken"), { name: "ConnectionError" });
  assert.deepEqual([names.length, new Set(names).size], [10, 1]);
  await assert.rejects(call("failing"), { status: 502, message: /from a proxy/ });
  await assert.rejects(call("garbled"), /malformed reply/);
  assert.equal(await (await call("failing", { onError: () => rl.tensor(7) })).item(), 7);
  assert.equal(names.length, 13);
  await assert.rejects(call("silent", { timeout: 100 }), { name: "TimeoutError" });
});

test("the manual's example runs", async () => {
  const manual = readFileSync(`${PACKAGE}../docs/remote.md`, "utf8");
  await run(NODE, ["--input-type=module", "-e", /^```ts\n(.*?)^```/ms.exec(manual)[1]]);
});

test("unsafe settings are refused", async () => {
  await assert.rejects(remote.serve({}, { port: 0, hostname: "0.0.0.0" }), /needs a token/);
  await assert.rejects(remote.serve({}, { port: 0, token: "" }), /not empty/);
  await assert.rejects(remote.serve({}, { port: 0, origins: ["*"] }), /not an origin/);
});
