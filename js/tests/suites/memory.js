// Freeing by hand, in bulk, and not at all.

import { equal, fails, holds, ok } from "./checks.js";

const MEGABYTE = 2 ** 20;

async function liveBytes(rl) {
  await rl.synchronize();
  return rl.memoryStats().liveBytes;
}

async function computed(rl) {
  const x = rl.randn([MEGABYTE / 4]);
  await rl.synchronize();
  return x;
}

export const tests = {
  async "dispose frees at once, but spares views and graphs"(rl) {
    await rl.collectGarbage();
    const start = await liveBytes(rl);
    const x = await computed(rl);
    const view = x.view(2, -1);
    x[Symbol.dispose]();
    x.dispose();
    ok(x.isDisposed && (await liveBytes(rl)) >= start + MEGABYTE, "the view holds the memory");
    await fails(() => x.add(1), /add: a tensor has been disposed/);
    await fails(() => x.item(), /disposed/);
    await fails(() => rl.cat([view, x]), /cat: a tensor has been disposed/);
    view.dispose();
    ok(rl.memoryStats().liveBytes <= start, "all is back");

    const leaf = rl.tensor(3, { requiresGrad: true });
    rl.tidy(() => leaf.add(1).square()).backward();
    await holds(leaf.grad, 8);
    leaf.contiguous().dispose();
    await holds(leaf, 3);
  },

  async "tidy nests, and frees all but its result and what is kept"(rl) {
    const made = {};
    const result = rl.tidy(() => {
      made.inner = rl.tidy(() => {
        made.lost = rl.ones([1]);
        made.kept = rl.keep(rl.ones([1]));
        made.block = rl.keep(() => rl.ones([1]));
        return made.lost.add(1);
      });
      ok(made.lost.isDisposed && !made.inner.isDisposed, "the inner result lives on");
      const nest = { list: [new Map([["key", made.inner.add(1)]])], best: made.inner.max(0) };
      return Object.assign(nest, { itself: nest });
    });
    equal(
      Object.values(made).map((x) => x.isDisposed),
      [true, false, false, true],
    );
    await holds(result.list[0].get("key"), [3]);
    await holds(result.best.values, 2);
    await holds(await rl.tidy(() => rl.ones([1]).nonzero()), [[0]]);

    const failing = () => {
      made.failed = rl.ones([1]);
      made.failed.view(2);
    };
    await fails(() => rl.tidy(failing), /view/);
    ok(made.failed.isDisposed, "an error frees too");
    await fails(() => rl.tidy(async () => {}), /must not be async/);
  },

  async "tidy steps of training leave nothing behind"(rl) {
    const model = new rl.nn.Linear(64, 64);
    const optimizer = new rl.optim.Adam(model.parameters());
    const step = () =>
      rl.tidy(() => {
        optimizer.zeroGrad();
        const loss = model
          .forward(rl.randn([8, 64]))
          .square()
          .mean();
        loss.backward();
        optimizer.step();
        return loss.item();
      });
    await step();
    const [start, { collections }] = [await liveBytes(rl), rl.memoryStats()];
    for (let i = 0; i < 20; i++) await step();
    ok((await liveBytes(rl)) <= start, "no growth");
    equal(rl.memoryStats().collections, collections);
  },

  async "temporaries that are never freed still fuse"(rl) {
    const x = await computed(rl);
    const [before, bytes] = [rl.counters(), await liveBytes(rl)];
    const first = x.mul(2);
    const y = first.add(1).tanh().mul(x).exp();
    await y.data();
    equal(rl.counters().kernels - before.kernels, 1);
    ok((await liveBytes(rl)) <= bytes + MEGABYTE, "only the result is stored");
    equal(
      await first.data(),
      (await x.data()).map((value) => 2 * value),
    );
  },

  async "a loop that frees nothing stays bounded"(rl) {
    const usual = rl.memoryOptions();
    rl.memoryOptions({ lowerBoundThreshold: 16 * MEGABYTE });
    try {
      await rl.collectGarbage();
      const start = await liveBytes(rl);
      rl.resetPeakMemoryStats();
      const x = rl.ones([512, 1]);
      for (let step = 0; step < 150; step++)
        equal(await x.mul(step).matmul(x.T).index(0, 0).item(), step);
      const { peakBytes } = rl.memoryStats();
      ok(
        peakBytes - start < 40 * MEGABYTE,
        `${peakBytes - start} bytes of ${150 * MEGABYTE} at once`,
      );
    } finally {
      rl.memoryOptions(usual);
    }
  },

  async "the collector frees a graph that holds a custom function"(rl) {
    await rl.collectGarbage();
    const start = await liveBytes(rl);
    await (async () => {
      const exp = rl.autograd.customGradient(
        (x) => x.exp(),
        ({ output, gradient }) => output.mul(gradient),
      );
      await exp((await computed(rl)).requiresGrad_()).data();
    })();
    ok((await liveBytes(rl)) > start, "it was computed");
    await rl.collectGarbage();
    ok((await liveBytes(rl)) <= start, "all is back");
  },
};
