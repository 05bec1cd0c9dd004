// Sparse matrices, science and special products, which only `rushlight/full` has.

import { equal, fails, holds, near, ok } from "./checks.js";

const SIZE = 12;
const places = Array.from({ length: SIZE }, (_, at) => at + 1);
/** The solution of `chain x = 1`. */
const PARABOLA = places.map((at) => (at * (SIZE + 1 - at)) / 2);
const EIGENVALUES = places.map((at) => 2 - 2 * Math.cos((at * Math.PI) / (SIZE + 1)));

function chain({ sparse, full }) {
  const beside = full([SIZE - 1], -1, { dtype: "float32" });
  return sparse.diags(
    [beside, full([SIZE], 2, { dtype: "float32" }), beside],
    [-1, 0, 1],
    [SIZE, SIZE],
  );
}

const flat = (matrix) => matrix.toDense().flatten();

const tests = {
  async matrices({ sparse, tensor }) {
    const ints = (...values) => tensor(values, { dtype: "int64" });
    const a = await sparse.coo(ints(1, 0, 1, 0), ints(2, 0, 2, 1), tensor([1, 2, 3, 5]), [2, 3]);
    equal([a.shape, a.nnz], [[2, 3], 3]);
    await holds(flat(a), [2, 5, 0, 0, 0, 4]);
    await holds(
      flat(await sparse.csr(a.indptr(), a.indices(), a.values, [2, 3])),
      [2, 5, 0, 0, 0, 4],
    );
    await holds(
      flat(await sparse.csc(a.indptr(), a.indices(), a.values, [3, 2])),
      [2, 0, 5, 0, 0, 4],
    );
    await holds(a.matmul(tensor([1, 2, 3])), [12, 12]);
    await holds(a.rmatmul(tensor([[1, 2]])), [[2, 5, 8]]);
    await holds(flat(await a.matmul(a.transpose())), [29, 0, 0, 16]);
    const b = await sparse.fromDense(tensor([0, 1, 1, 0, 0, 2]).view([2, 3]));
    await holds(flat(await (await a.add(b.mul(2))).sub(b)), [2, 6, 1, 0, 0, 6]);
    await holds(flat((await a.mul(b)).div(tensor([[1], [2]]))), [0, 5, 0, 0, 0, 4]);
    await holds(a.sum(0).add(a.counts(0)), [3, 6, 5]);
    await near(await a.norm(1, 1), [7, 4]);
    await near(await a.norm(), Math.sqrt(45));
    await holds((await (await a.triu(1)).selectColumns(ints(1, 2))).diagonal(), [5, 4]);
    await holds(
      await (await sparse.block([[1, 1, a]], [3, 4])).get(ints(2, 0), ints(3, 0)),
      [4, 0],
    );
    equal((await a.kron(b)).nnz, 9);
    await near(flat((await a.equilibrate()).matrix), [1, 1, 0, 0, 0, 1]);
    await holds(flat(await sparse.mmread(await sparse.mmwrite(a))), [2, 5, 0, 0, 0, 4]);
    await fails(
      () => sparse.coo(ints(2), ints(0), tensor([1]), [2, 3]),
      /Error.*(index|range|exceeds)/,
    );
    await fails(() => a.withValues(tensor([1])), /RangeError.*3 indices/);
    await fails(() => a.add(a.toDense()), /TypeError.*SparseMatrix/);
  },

  async solvers(rl) {
    const [{ sparse }, A, b] = [rl, await chain(rl), rl.ones([SIZE])];
    const names = ["cg", "minres", "bicg", "bicgstab", "cgs", "qmr", "gmres", "lgmres"];
    for (const name of [...names, "adaptiveGmres", "sor"]) {
      const { x, converged, steps } = await sparse[name](A, b, { rtol: 1e-4 });
      ok(converged && steps > 0, name);
      await near(x, PARABOLA, 1e-3);
    }
    equal((await sparse.jacobi(A, b, { maxiter: 3 })).info, 3);
    for (const M of [
      await sparse.spilu(A, { level: 2 }),
      await sparse.ichol(A),
      await sparse.amg(A),
    ]) {
      ok((await sparse.cg(A, b, { M, rtol: 1e-4 })).steps < 5, "a preconditioner saves steps");
    }
    await near(await sparse.spsolve(A, b), PARABOLA, 1e-4);
    await near(
      await (await (await sparse.spqr(A)).refactor(A.div(2))).solve(b.div(2)),
      PARABOLA,
      1e-4,
    );
    await near((await sparse.spsolveTriangular(await A.tril(), b)).narrow(0, 0, 2), [0.5, 0.75]);
    equal(await sparse.structuralRank(A), SIZE);
    await near((await sparse.eigsh(A, 2, { which: "LA" })).values, EIGENVALUES.slice(-2), 1e-4);
    await near((await sparse.eigs(A, 1, { sigma: 0 })).values.abs(), EIGENVALUES.slice(0, 1), 1e-4);
    await near((await sparse.svds(A, 1)).s, EIGENVALUES.slice(-1), 1e-4);
    await fails(() => sparse.spsolve(A.mul(0), b), /singular/);
    await fails(() => sparse.cg(A, b, { restart: 3 }), /TypeError.*no option "restart"/);
  },

  async gradients(rl) {
    const [{ sparse }, A] = [rl, await chain(rl)];
    const solves = [
      async (matrix, b) => (await sparse.cg(matrix, b, { rtol: 1e-6 })).x,
      sparse.spsolve,
      async (matrix, b) => {
        const { shape, dtype, device } = matrix;
        const operator = { shape, dtype, device, matvec: async (x) => matrix.matmul(x) };
        return (await sparse.cg(operator, b, { rtol: 1e-6 })).x;
      },
    ];
    for (const solve of solves) {
      const [scale, b] = [rl.tensor(1).requiresGrad_(), rl.ones([SIZE]).requiresGrad_()];
      const total = (await solve(A.mul(scale), b)).sum();
      if (solve === sparse.spsolve && A.device === "webgpu") {
        await fails(() => total.backwardAsync(), /a browser cannot wait/);
        continue;
      }
      await total.backwardAsync();
      await near(b.grad, PARABOLA, 1e-3);
      await near(scale.grad, -PARABOLA.reduce((sum, x) => sum + x), 1e-3);
    }
  },

  async measures({ science, scipySpecial, tensor }) {
    const points = tensor([0, 0, 3, 4, 6, 8]).view([3, 2]);
    await near(science.squareform(science.pdist(points)).select(0, 0), [0, 5, 10]);
    await near(science.cdist(points, points, { minkowski: 1 }).select(0, 2), [14, 7, 0]);
    await near(science.skew(tensor([0, 0, 3])), Math.SQRT1_2);
    await near(science.kurtosis(points.t(), { dim: 1 }), [-1.5, -1.5]);
    await near(scipySpecial.gamma(tensor([0.5, 5])), [Math.sqrt(Math.PI), 24]);
    await near(await scipySpecial.hyp1f1(tensor(2), tensor(2), tensor([1])), [Math.E]);
  },

  async sampling({ science, full }) {
    await holds(science.sobol(2, 2, { skip: 2 }).flatten(), [0.75, 0.25, 0.25, 0.75]);
    await near(science.halton(1, 2, { skip: 1 }), [[1 / 2, 1 / 3]]);
    const slices = science.latinHypercube(4, 1).mul(4).floor().flatten().sort().values;
    await holds(slices, [0, 1, 2, 3]);
    // NumPy's `PCG64(0).random_raw()`.
    equal(await science.randomRaw(science.bitGenerator("PCG64", 0), 1).tolist(), [
      11749869230777074271n,
    ]);
    const [two, generator] = [
      full([4000], 2, { dtype: "float32" }),
      science.bitGenerator("Philox", 1),
    ];
    await near(science.gamma(two, generator).mean(), 2, 0.04);
    await near(science.beta(two, two.mul(3), generator).mean(), 0.25, 0.02);
  },

  async products({ sparse, tensor, scaledMm, intMm, semiringMatmul, ones }) {
    const weight = tensor([1, -4, 3, 2, 0, 1, 0, 5]).view([2, 4]);
    await holds(sparse.prune24(weight).flatten(), [0, -4, 3, 0, 0, 1, 0, 5]);
    await holds(new sparse.SemiStructured(weight).linear(ones([1, 4])), [[-1, 6]]);
    await holds(semiringMatmul(weight, weight.t(), "min_plus").flatten(), [-8, -3, -3, 0]);
    const [bytes, small] = [weight.to("int8"), weight.to("float8_e4m3fn")];
    await holds(intMm(bytes, bytes.t()).flatten(), [30, 6, 6, 26]);
    const product = scaledMm(small, small.t(), tensor(2), tensor(0.25), { outDtype: "float32" });
    await holds(product.flatten(), [15, 3, 3, 13]);
  },
};

export async function run(rl, device) {
  rl.setDefaultDevice(device);
  for (const [name, test] of Object.entries(tests)) {
    await test(rl).catch((cause) => {
      throw new Error(`${name} on ${device}: ${cause.stack}`);
    });
  }
}
