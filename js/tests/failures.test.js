// What goes wrong around the engine gives a clear error: no hang, and no wasm trap.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, serve, withPage } from "./browser.js";
import { NODE, PACKAGE, run } from "./programs.js";

const [server, browser] = [await serve(PACKAGE), await launch()];
after(() => Promise.all([server.close(), browser.close()]));

function inPage(action, where = browser) {
  return withPage(where, `${server.url}/blank`, async (page) => {
    await page.evaluate(() => {
      globalThis.failureOf = (attempt) => Promise.try(attempt).then(() => "no error", String);
    });
    return page.evaluate(action);
  });
}

/** Runs a function on Node's wasm, whose memory may grow to 128 MiB. */
async function inSmallMemory(action) {
  const source = `import * as rl from "./dist/index.js"; console.log(JSON.stringify(await (${action})(rl)));`;
  const args = ["--wasm-max-mem-pages=2048", "--input-type=module", "--eval", source];
  return JSON.parse(await run(NODE, args, { env: { RUSHLIGHT_BACKEND: "wasm" } }));
}

test("a missing adapter is named, and auto is the CPU", async (context) => {
  const plain = await launch({ webgpu: false, args: ["--disable-gpu"] });
  context.after(() => plain.close());
  const [failure, isAvailable, device] = await inPage(async () => {
    const rl = await import("/dist/index.js");
    const failure = await failureOf(() => rl.ones([1], { device: "webgpu" }));
    return [failure, rl.isGpuAvailable(), rl.ones([1], { device: "auto" }).device];
  }, plain);
  assert.match(failure, /no GPU adapter was found/);
  assert.deepEqual([isAvailable, device], [false, "cpu"]);
});

test("a lost device fails reads in flight and later, and leaves the CPU usable", async () => {
  const [failures, onCpu] = await inPage(async () => {
    const { requestDevice } = GPUAdapter.prototype;
    let device;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
      device = await requestDevice.call(this, descriptor);
      return device;
    };
    const rl = await import("/dist/index.js");
    const x = rl.ones([64], { device: "webgpu" });
    await x.sum().item();
    const inFlight = [x.sum().item(), x.nonzero(), x.double().exp().cpu().tolist()];
    device.destroy();
    const failures = await Promise.all(inFlight.map((read) => failureOf(() => read)));
    failures.push(await failureOf(() => x.add(1).tolist()));
    return [failures, await rl.ones([2]).sum().item()];
  });
  for (const failure of failures) assert.match(failure, /the GPU was lost/);
  assert.equal(onCpu, 2);
});

test("what cannot wait for a browser's GPU says so", async () => {
  const [mask, value, changed] = await inPage(async () => {
    const rl = await import("/dist/index.js");
    const x = rl.ones([4], { device: "webgpu" });
    const failures = [await failureOf(() => x.index(x.gt(0))), await failureOf(() => +x.sum())];
    const picked = x.maskedSelect(x.gt(0));
    x.add_(1);
    return [...failures, await failureOf(() => picked)];
  });
  assert.match(mask, /index: this needs values that are on the GPU/);
  assert.match(value, /item: this needs values that are on the GPU/);
  assert.match(changed, /written in place before the result was awaited/);
});

test("without a seed, each page draws other numbers", async () => {
  const draw = () => inPage(async () => (await import("/dist/index.js")).rand([4]).tolist());
  assert.notDeepEqual(await draw(), await draw());
});

test("the full module serves both entry points, but cannot follow the small one", async () => {
  const together = await inPage(async () => {
    const full = await import("/dist/full.js");
    const small = await import("/dist/index.js");
    const matrix = small.tensor(
      [
        [2, 0],
        [0, 4],
      ],
      { device: "webgpu" },
    );
    return [
      await full.fft.fft(small.ones([2])).real.tolist(),
      await (await full.linalg.inv(matrix)).tolist(),
    ];
  });
  assert.deepEqual(together, [
    [2, 0],
    [
      [0.5, 0],
      [0, 0.25],
    ],
  ]);
  const failure = await inPage(async () => {
    await import("/dist/index.js");
    return failureOf(() => import("/dist/full.js"));
  });
  assert.match(failure, /import "rushlight\/full" first/);
});

for (const [what, size] of [
  ["large", 2 ** 22],
  ["tiny", 16],
]) {
  test(`filling wasm's memory with ${what} tensors is an error, and freeing them mends it`, async () => {
    const fill = async (rl, size) => {
      const held = [];
      const block = new Float32Array(size);
      let failure;
      try {
        for (;;) held.push(rl.tensor(block));
      } catch (error) {
        failure = error instanceof rl.OutOfMemoryError && error.message;
      }
      rl.dispose(held);
      return [
        failure,
        await rl
          .tensor(new Float32Array(2 ** 22))
          .add(2)
          .max()
          .item(),
      ];
    };
    const [failure, afterwards] = await inSmallMemory(`(rl) => (${fill})(rl, ${size})`);
    assert.match(failure, /out of memory/);
    assert.equal(afterwards, 2);
  });
}

test("results that wasm's memory cannot hold are errors at the read", async () => {
  const [failures, afterwards] = await inSmallMemory(async (rl) => {
    const attempts = [
      () => rl.randn([2 ** 27]).data(),
      () =>
        rl
          .randn([2 ** 14, 8])
          .matmul(rl.randn([8, 2 ** 14]))
          .sum()
          .item(),
      () =>
        rl
          .ones([1])
          .expand(2 ** 29)
          .data(),
      () => rl.randn([2 ** 25]).data(),
      () => rl.randn([12e6]).sort().values.index(0).item(),
      () => rl.ones([2 ** 25], { dtype: "bool" }).nonzero(),
      () => rl.safetensors.encode({ x: rl.randn([2e7]) }),
      () => rl.tensor(new Array(2e7).fill(1), { dtype: "int64" }),
    ];
    const failures = [];
    for (const attempt of attempts) {
      failures.push(
        await (async () => rl.tidy(attempt))().then(
          () => `no error: ${attempt}`,
          (error) => `${error} ${attempt}`,
        ),
      );
    }
    return [failures, await (async () => rl.ones([2]).sum().item())().catch(String)];
  });
  for (const failure of failures) assert.match(failure, /^OutOfMemoryError: (?!.*stopped)/);
  assert.equal(afterwards, 2);
});
