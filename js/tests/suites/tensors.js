// Making, computing with, indexing and reading tensors.

import { equal, fails, holds, near, ok } from "./checks.js";

export const tests = {
  async "the four operations give the same by the short way as by a request"(rl) {
    const grid = rl.tensor([
      [1.5, -2],
      [0, 4],
    ]);
    const tensors = [
      grid,
      grid.T,
      grid.index(1),
      grid.index(0, 1),
      grid.half(),
      grid.int(),
      grid.gt(0),
      grid.index(":0"),
    ];
    const outcome = (compute) =>
      Promise.resolve()
        .then(compute)
        .then(async (x) => [x.dtype, x.stride(), await x.tolist()], String);
    for (const name of ["add", "sub", "mul", "div"]) {
      for (const left of tensors) {
        for (const right of [left, grid, 3, -0, 0.1]) {
          // Options need a request, and a sixth dimension keeps the engine from its own short way.
          const deep = (x) => (x.ndim > 0 ? x.index(null, null, null, null, null) : x);
          const expected = await outcome(() => left[name](right, {}));
          equal(await outcome(() => left[name](right)), expected);
          if (right === left && left.ndim > 0 && typeof expected !== "string") {
            await holds(rl[name](deep(left), deep(left)).index(0, 0, 0, 0, 0), expected[2]);
          }
        }
      }
    }
    const gone = rl.ones(2);
    gone.dispose();
    await fails(() => grid.add(gone), /add: a tensor has been disposed/);
    await fails(() => rl.mul(gone, 2), /mul: a tensor has been disposed/);
  },

  async "functions and methods take positional arguments and options"(rl, device) {
    const x = rl.tensor([
      [1, 2],
      [3, 4],
    ]);
    equal([x.shape, x.dtype, x.device, x.ndim, x.numel()], [[2, 2], "float32", device, 2, 4]);
    await holds(x.matmul(x), [
      [7, 10],
      [15, 22],
    ]);
    await holds(rl.add(x, x.T, { alpha: 2 }), [
      [3, 8],
      [7, 12],
    ]);
    await holds(x.sum(1, true), [[3], [7]]);
    await holds(x.sum({ dim: 0, keepdim: undefined }), [4, 6]);
    await holds(x.sum([]), 10);
    await holds(x.reshape(1, -1), [[1, 2, 3, 4]]);
    await holds(x.reshape(new BigInt64Array([4n])), [1, 2, 3, 4]);
    await holds(rl.einsum("ij,jk->k", x, x), [22, 32]);
    await holds(rl.cat([x, x], 1).select(0, 0), [1, 2, 1, 2]);
    await near(rl.var(x), 5 / 3);
    await near(rl.nn.functional.logSoftmax(x, 1).exp().sum(), 2);
    equal([x.to("int32").dtype, x.to("cpu").device, x.cpu().device], ["int32", "cpu", "cpu"]);
  },

  async "several results are read by name or in order"(rl) {
    const best = rl
      .tensor([
        [1, 5],
        [7, 2],
      ])
      .max(1);
    const [values, indices] = best;
    ok(values === best.values && indices === best.indices, "both ways give the same tensors");
    await holds(values, [5, 7]);
    await holds(indices, [1, 0]);
  },

  async "in-place operations give their tensor back, and views see them"(rl) {
    const x = rl.zeros([2, 2]);
    const row = x.select(0, 1);
    ok(row.add_(3) === row && rl.relu_(x) === x, "the same object");
    const copy = x.clone();
    x.mul_(2);
    await holds(x, [
      [0, 0],
      [6, 6],
    ]);
    await holds(copy, [
      [0, 0],
      [3, 3],
    ]);
  },

  async "dtypes are inferred from JavaScript's types"(rl) {
    const made = [[1], [1n], [true], [new rl.Complex(1, 2)], [], [1, 2n]].map(
      (data) => rl.tensor(data).dtype,
    );
    equal(made, ["float32", "int64", "bool", "complex64", "float32", "float32"]);
    equal(
      [rl.full([1], 2).dtype, rl.arange(3).dtype, rl.arange(3).mul(2).dtype],
      ["float32", "int64", "int64"],
    );
    await holds(rl.tensor([1]).mul(-0), [-0]);
    await holds(rl.tensor([new rl.Complex(1, 2)]).conj(), [{ re: 1, im: -2 }]);
  },

  async "typed arrays make the round trip"(rl) {
    const arrays = {
      uint8: Uint8Array.of(0, 255),
      int8: Int8Array.of(-128, 127),
      uint16: Uint16Array.of(0, 65535),
      int16: Int16Array.of(-32768, 32767),
      uint32: Uint32Array.of(0, 2 ** 32 - 1),
      int32: Int32Array.of(-(2 ** 31), 7),
      uint64: BigUint64Array.of(0n, 2n ** 64n - 1n),
      int64: BigInt64Array.of(-(2n ** 63n), 2n ** 53n + 1n),
      float32: Float32Array.of(9, 0.1, Number.NaN).subarray(1),
      float64: Float64Array.of(0.1, -Infinity),
    };
    for (const [dtype, array] of Object.entries(arrays)) {
      const x = rl.tensor(array, { shape: [2, 1] });
      const back = await x.data();
      equal(
        [x.dtype, x.shape, back.constructor.name, back],
        [dtype, [2, 1], array.constructor.name, array],
      );
      equal(await rl.tensor([...array], { dtype }).data(), array);
    }
    equal(await rl.tensor(Float32Array.of(1.5, 65504), { dtype: "float16" }).data(), [1.5, 65504]);
    equal(await rl.fromBytes(Uint16Array.of(0x3c00), "float16", []).item(), 1);
    equal(await rl.tensor([1], { dtype: "bfloat16" }).bytes(), [0x80, 0x3f]);
    equal(
      await rl
        .tensor([
          [1, 2],
          [3, 4],
        ])
        .T.data(),
      [1, 3, 2, 4],
    );
    await holds(rl.zeros([2, 0]), [[], []]);
  },

  async "elements are numbers where those are exact"(rl) {
    equal(await rl.tensor(5n).item(), 5);
    equal(
      await rl
        .tensor(2n ** 62n)
        .add(1n)
        .item(),
      2n ** 62n + 1n,
    );
    equal(await rl.tensor(2n ** 64n - 1n, { dtype: "uint64" }).item(), 2n ** 64n - 1n);
    await holds(rl.tensor([-(2n ** 60n) - 1n, 3n]), [-(2n ** 60n) - 1n, 3]);
    equal(await rl.tensor(2).gt(1).item(), true);
    equal(rl.tensor(2, { device: "cpu" }) * 3, 6);
  },

  async "long lists cross in one call"(rl) {
    const numbers = Array.from({ length: 20_000 }, (_, i) => i);
    const x = rl.tensor(numbers, { dtype: "int32" });
    equal(await x.sum().item(), 199_990_000);
    const pieces = x.split(4);
    equal(pieces.length, 5000);
    await holds(pieces[4999], numbers.slice(-4));
  },

  async "subscripts take ranges, lists and masks"(rl) {
    const x = rl.arange(12).reshape(3, 4);
    await holds(x.index(1), [4, 5, 6, 7]);
    await holds(x.index(":", "1:3"), [
      [1, 2],
      [5, 6],
      [9, 10],
    ]);
    await holds(x.index("::2", -1), [3, 11]);
    await holds(x.index("...", null, 0), [[0], [4], [8]]);
    await holds(x.index([2, 0], [1, 3]), [9, 3]);
    await holds(x.index([true, false, false]), [[0, 1, 2, 3]]);
    await holds(await x.indexAsync(x.gt(9)), [10, 11]);
    x.assign_([0, "2:"], -1)
      .assign_([x.gt(9)], 0)
      .assign_([1], rl.tensor([7n]));
    await holds(x, [
      [0, 1, -1, -1],
      [7, 7, 7, 7],
      [8, 9, 0, 0],
    ]);
    ok((await x.indexPut_([x.eq(7)], rl.arange(4))) === x, "the same object");
    await holds([...x][1], [0, 1, 2, 3]);
    await fails(() => x.index("1-2"), /RangeError: index: "1-2" is not a range/);
    await fails(() => x.index(3), /RangeError/);
    await fails(() => x.index([0.5]), /not all integers/);
  },

  async "operations that need values give promises"(rl) {
    const x = rl.tensor([3, 0, 3, 1]);
    const promised = x.nonzero();
    ok(promised instanceof Promise, "a promise on every device");
    await holds(await promised, [[0], [2], [3]]);
    const [values, counts] = await x.unique({ returnCounts: true });
    await holds(values, [0, 1, 3]);
    await holds(counts, [1, 1, 2]);
    await holds(await x.long().bincount(), [1, 1, 0, 2]);
    equal(await rl.equal(x, x), true);
    await holds(rl.nn.functional.oneHot(rl.tensor([1n]), 2), [[0, 1]]);
    await fails(() => x.item(), /4 elements/);

    const leaf = rl.tensor([1, -1], { requiresGrad: true });
    const picked = await rl.noGrad(() => leaf.maskedSelect(leaf.gt(0)));
    equal(picked.requiresGrad, false);
  },

  async "a read sees the values at its call"(rl) {
    const x = rl.tensor([1]);
    const reads = [x.item(), x.tolist(), x.add_(1).item(), x.cpu().item()];
    x.add_(1).dispose();
    equal(await Promise.all(reads), [1, [1], 2, 2]);
  },

  async "float64 is exact, and later work waits its turn"(rl) {
    const weight = new rl.nn.Parameter(rl.tensor([1 + 2 ** -40], { dtype: "float64" }));
    const optimizer = new rl.optim.Adagrad([weight], { lr: 0.5, eps: 0 });
    for (let step = 0; step < 2; step++) {
      optimizer.zeroGrad();
      weight.sum().backward();
      optimizer.step();
    }
    await near(weight, [0.5 + 2 ** -40 - 0.5 / Math.SQRT2], 1e-15);
  },

  async "one seed gives one stream on every device"(rl) {
    const draw = (options) => {
      rl.manualSeed(7);
      return rl.rand([5], options).tolist();
    };
    equal(await draw({}), await draw({ device: "cpu" }));
    const generator = new rl.Generator(7n);
    const state = generator.getState();
    equal(await draw({ generator }), await draw({}));
    equal(await draw({ generator: generator.setState(state) }), await draw({}));
    equal(generator.initialSeed(), 7n);
  },

  async "draws that wait for values follow the same stream, also side by side"(rl) {
    const draw = async (device) => {
      rl.manualSeed(3);
      const weights = rl.ones([1000], { device });
      const drawn = await Promise.all([weights.multinomial(4), weights.multinomial(4)]);
      return Promise.all([...drawn, rl.rand([1], { device })].map((x) => x.tolist()));
    };
    equal(await draw(rl.getDefaultDevice()), await draw("cpu"));
  },

  async "printing shows values, and the edges of large tensors"(rl) {
    const x = rl.tensor(
      [
        [1.5, -2],
        [30, 1 / 3],
      ],
      { device: "cpu", requiresGrad: true },
    );
    equal(
      `${x}`,
      "tensor([[    1.5,      -2],\n        [     30, 0.33333]], { requiresGrad: true })",
    );
    equal(
      `${rl.arange(2000, { device: "cpu" })}`,
      'tensor([   0,    1,    2, ..., 1997, 1998, 1999], { shape: [2000], dtype: "int64" })',
    );
    ok(/^tensor\((\[1\]|\.\.\.)/.test(`${rl.ones([1])}`), "never an error");
  },

  async "indexPut assigns in a copy, and valueOf reads one element"(rl) {
    const x = rl.zeros([3]);
    const places = [rl.tensor([2, 2], { dtype: "int64" })];
    equal(await (await x.indexPut(places, rl.tensor([1, 4]), true)).tolist(), [0, 0, 5]);
    equal(await x.tolist(), [0, 0, 0]);
    equal(rl.tensor(2.5, { device: "cpu" }).valueOf(), 2.5);
  },

  async "mistakes are errors that name them"(rl) {
    const x = rl.ones([2, 3]);
    await fails(() => x.matmul(x), /matmul.*\(2, 3\)/);
    await fails(() => x.sum({ dims: 0 }), /TypeError.*dims/s);
    await fails(() => x.add(x.nonzero()), /is an await missing/);
    await fails(() => x.add(2n ** 64n), /does not fit 64 bits/);
    await fails(() => x.to("tpu"), /device "tpu"/);
    await fails(() => rl.tensor([[1], [2, 3]]), /expected a list of 1 at dim 1/);
    await fails(() => rl.tensor([1, "2"]), /TypeError.*string/);
    await fails(() => rl.tensor([1], { requires_grad: true }), /no option "requires_grad"/);
    await fails(() => rl.tensor([1], { dtype: "float" }), /not a dtype/);
    await fails(() => rl.tensor([300], { dtype: "uint8" }), /overflow/);
    await fails(() => rl.tensor(new Float32Array(3), { shape: [2] }), /takes 8 bytes, but 12/);
    await fails(() => new rl.Tensor(1), /TypeError/);
    const cycle = [];
    cycle.push(cycle);
    await fails(() => rl.tensor(cycle), /nested more than 64/);
    await fails(() => x.reshape(cycle), /nested too deeply/);
    await fails(() => x.indexSelect(0, rl.tensor([2n])).tolist(), /out of (range|bounds)/);
    await holds(x.sum(), 6);
  },

  async "sizes beyond 32 bits are refused, never wrapped around"(rl) {
    const x = rl.ones([4]);
    const huge = 2 ** 44 + 2;
    for (const make of [
      () => rl.zeros([huge]),
      () => rl.zeros([2 ** 22, 2 ** 22]),
      () => rl.arange(huge),
      () => rl.eye(huge),
      () => rl.linspace(0, 1, huge),
      () => rl.randperm(huge),
      () => x.repeat(huge),
      () => x.repeatInterleave(huge),
      () => x.reshape(huge, 2),
      () => x.narrow(0, 0, huge),
      () => x.select(0, huge),
      () => x.topk(huge),
      () => rl.nn.functional.pad(x, [huge, 0]),
    ]) {
      await fails(make, /^(?!.*internal error)/);
    }
    await holds(x.index(`:${huge}`), [1, 1, 1, 1]);
  },
};
