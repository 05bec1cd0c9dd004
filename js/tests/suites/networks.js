// Tensor networks and Fourier transforms, which only `rushlight/full` has.

import { equal, fails, holds, near, ok } from "./checks.js";

const names = (x) => x.inds.map((index) => index.name);

const tests = {
  async labels({ networks: tn, ones }) {
    const i = new tn.Index(2, "float32", { tags: "int64, Site" });
    equal([i.name, i.tags], ["float32", ["Site", "int64"]]);
    ok(i.equals(i.prime(2).addtags("a").noprime()) && !i.equals(i.prime()), "primes count");
    ok(i.hastags("int64") && !i.removetags(["int64"]).hastags("int64"), "tags come and go");
    const x = new tn.ITensor(ones([2, 2]), [i, i.prime()]);
    equal([x.findind(i.prime()), x.prime(2, i).findind(i)], [1, null]);
    await fails(() => x.noprime(), /RangeError.*appears twice/);
    await fails(() => tn.contract(x, x.tensor), /TypeError.*with labels/);
  },

  async contraction({ networks: tn, tensor }) {
    const [i, j, k] = ["i", "j", "k"].map((name) => new tn.Index(2, name));
    const a = new tn.ITensor(tensor([1, 2, 3, 4]).view([2, 2]).requiresGrad_(), [j, i]);
    const b = new tn.ITensor(tensor([5, 6, 7, 8]).view([2, 2]), [k, j]);
    const c = tn.contract(a, b);
    equal(names(c), ["i", "k"]);
    await holds(c.sub(c.permute([k, i]).mul(2)).tensor.flatten(), [-23, -31, -34, -46]);
    tn.max(c).tensor.backward();
    await holds(a.grad.tensor.flatten(), [0, 7, 0, 8]);
    const { order, cost } = tn.optimalContractionSequence([a, b, [k]]);
    equal([order.flat(), cost], [[1, 2, 0, 3], 8]);
    await fails(() => tn.contract([a, b], { maxSize: 3 }), /found no order/);
  },

  async factors({ networks: tn, tensor }) {
    const [i, j] = ["i", "j"].map((name) => new tn.Index(2, name));
    const matrix = (values) => new tn.ITensor(tensor(values).view([2, 2]), [i, j]);
    const x = matrix([2, 1, 1, 2]);
    const { u, s, v, kept, truncationError } = await tn.svd(x, i, { maxdim: 1 });
    await near([kept, truncationError], [1, 1]);
    await near(tn.contract(u, s, v).tensor.flatten(), [1.5, 1.5, 1.5, 1.5]);
    await near((await tn.eigen(x, i, { ishermitian: true })).values.tensor, [1, 3]);
    await fails(() => tn.eigen(matrix([1, 1, 0, 1]), i), /LinAlgError.*defective/);
    for (const parts of [await tn.qr(x, i), await tn.lu(x, i)]) {
      await near(tn.contract(Object.values(parts)).tensor.flatten(), [2, 1, 1, 2]);
    }
    await near((await tn.cholesky(x, i)).tensor.square().flatten(), [2, 0, 0.5, 1.5]);
    await near((await tn.pinv(x, i)).tensor.mul(3).flatten(), [2, -1, -1, 2]);
    await near((await tn.solve(x, new tn.ITensor(tensor([4, 5]), i))).tensor, [1, 2]);
  },

  async decompositions({ networks: tn }) {
    const vector = (size) => tn.randomITensor(new tn.Index(size), { seed: size });
    const x = vector(2).mul(vector(3)).mul(vector(4)).tensor;
    const expected = await x.tolist();
    await near(tn.tuckerToTensor(await tn.tucker(x, 1)), expected);
    await near(tn.cpToTensor(await tn.parafac(x, 1, { seed: 0 })), expected);
    await near(tn.ttToTensor(await tn.tensorTrain(x, null, { tol: 1e-4 })), expected);
    await holds(tn.fold(tn.unfold(x, 1), 1, x.shape), expected);
  },

  // In a browser each read of the GPU restarts the call, so a long iteration must borrow the CPU.
  async longIteration({ networks: tn, counters, getDefaultDevice, randn }) {
    const x = randn([4, 5, 6], { device: "cpu" });
    const fitOn = async (device, nIterMax) => {
      const before = counters().kernels;
      const fit = await tn.parafac(x.to(device), 2, { seed: 0, nIterMax, tol: 0 });
      const whole = tn.cpToTensor(fit);
      equal(whole.device, device);
      return [await whole.tolist(), counters().kernels - before];
    };
    const [expected, kernelsOnCpu] = await fitOn("cpu", 40);
    const [found, kernels] = await fitOn(getDefaultDevice(), 40);
    await near(found, expected, 1e-3);
    ok(kernels < 3 * kernelsOnCpu, `${kernels} kernels, and ${kernelsOnCpu} on the CPU`);
  },

  // A browser compiles shaders with a compiler of its own: one pass, several, and Bluestein's.
  async fourier({ fft, tensor }) {
    for (const length of [60, 8192, 34]) {
      const wave = Array.from({ length }, (_, n) => Math.cos((6 * Math.PI * n) / length));
      const spectrum = fft.rfft(tensor(wave), { norm: "forward" });
      const peak = Array.from({ length: length / 2 + 1 }, (_, k) => (k === 3 ? 0.5 : 0));
      await near(spectrum.abs(), peak);
      await near(fft.irfft(spectrum, { norm: "forward" }), wave);
    }
  },
};

export async function run(rl, device) {
  rl.setDefaultDevice(device);
  for (const test of Object.values(tests)) await test(rl);
}
