// Reverse and forward mode, against derivatives worked out by hand.

import { equal, fails, holds, near, ok } from "./checks.js";

const leaf = (rl, data) => rl.tensor(data, { requiresGrad: true });

function cube(rl) {
  return class Cube extends rl.autograd.Function {
    static forward(context, x, scale) {
      context.saveForBackward(x);
      context.scale = scale;
      return x.pow(3).mul(scale);
    }

    static backward({ savedTensors: [x], scale }, grad) {
      return [grad.mul(x.square()).mul(3 * scale), null];
    }

    static jvp({ savedTensors: [x], scale }, tangent) {
      return tangent.mul(x.square()).mul(3 * scale);
    }
  };
}

export const tests = {
  async "a checkpoint keeps less, and gives the same gradients"(rl, device) {
    const weight = rl.randn([64, 64]).div(8).requiresGrad_();
    const input = rl.randn([256, 64]);
    const block = (x) =>
      [1, 2, 3, 4].reduce((y) => rl.nn.functional.dropout(y.matmul(weight).tanh(), 0.1), x);
    const run = async (call) => {
      rl.manualSeed(3);
      await rl.collectGarbage();
      await rl.synchronize();
      const before = rl.memoryStats(device).liveBytes;
      const loss = rl.tidy(() => call(call(input)).square().mean());
      await loss.item();
      const held = rl.memoryStats(device).liveBytes - before;
      return [held, await rl.autograd.grad(loss, weight)[0].tolist(), await rl.rand(1).item()];
    };
    const [plainBytes, ...expected] = await run(block);
    const [bytes, ...found] = await run((x) => rl.utils.checkpoint(block, x));
    await near(found, expected);
    ok(bytes < plainBytes / 3, `${bytes} bytes of ${plainBytes}`);

    const loss = rl.utils.checkpoint(block, input).sum();
    input.add_(1);
    await fails(() => loss.backward(), /written in place/);
  },

  async "a hook sees a leaf's whole gradient"(rl) {
    const [x, seen] = [rl.ones([1], { requiresGrad: true }), []];
    x.registerPostAccumulateGradHook((leaf) => seen.push(leaf.grad.tolist()));
    for (const _ of [1, 2]) x.mul(2).add(x).sum().backward();
    equal(await Promise.all(seen), [[3], [6]]);
  },

  async "hvp multiplies by the second derivatives"(rl) {
    const [value, product] = rl.func.hvp(
      (x) => x.pow(3).sum(),
      rl.tensor([1, 2]),
      rl.tensor([1, 10]),
    );
    await near(value, 9);
    await near(product, [6, 120]);
  },

  async "backward accumulates, and lists each leaf with its gradient"(rl) {
    const [a, b] = [leaf(rl, [1, 2]), leaf(rl, 3)];
    equal(a.grad, null);
    const loss = a.square().mul(b).sum();
    loss.backward({ retainGraph: true });
    const gradients = loss.backward();
    await holds(a.grad, [12, 24]);
    await holds(gradients.get(b), 10);
    const listed = await Promise.all(
      [...gradients].map((pair) => Promise.all(pair.map((x) => x.tolist()))),
    );
    equal(listed.sort(), [
      [
        [1, 2],
        [12, 24],
      ],
      [3, 10],
    ]);
    await fails(() => loss.backward(), /second time/);
    a.grad = null;
    a.mul(2).backward(rl.tensor([1, 10]));
    await holds(a.grad, [2, 20]);
  },

  async "grad gives higher derivatives"(rl) {
    const [x, unused] = [leaf(rl, 2), leaf(rl, [1])];
    const [slope] = rl.autograd.grad(x.pow(3), x, { createGraph: true });
    await near(rl.autograd.grad(slope, x)[0], 12);
    await fails(() => rl.autograd.grad(x.mul(2), unused), /not.*used/);
    await holds(rl.autograd.grad(x.mul(2), [x, unused], { materializeGrads: true })[1], [0]);
    equal(x.grad, null);
  },

  async "recording stops inside noGrad, and resumes after an error"(rl) {
    const x = leaf(rl, 1);
    equal(
      rl.noGrad(() => [x.mul(2).requiresGrad, rl.enableGrad(() => x.mul(2).requiresGrad)]),
      [false, true],
    );
    ok(rl.inferenceMode(() => x.mul(2)).isInference(), "an inference tensor");
    await fails(() => rl.noGrad(() => x.view(2)), /view/);
    await fails(() => rl.noGrad(async () => {}), /must not be async/);
    ok(rl.isGradEnabled(), "recording is on again");
  },

  async "hooks see and replace gradients"(rl) {
    const x = leaf(rl, [1, 2]);
    const remove = x.registerHook((grad) => grad.mul(10));
    x.sum().backward();
    remove();
    x.sum().backward();
    await holds(x.grad, [11, 11]);
    x.registerHook(() => {
      throw new Error("from the hook");
    });
    await fails(() => x.sum().backward(), /from the hook/);
    ok(rl.isGradEnabled(), "recording is on again");
  },

  async "a functional call gives each sample's gradient, and leaves the module as it was"(rl) {
    const model = new rl.nn.Sequential(new rl.nn.Linear(2, 1, { bias: false }));
    const [[name, own]] = model.namedParameters();
    const loss = (weight, x) =>
      rl.func
        .functionalCall(model, { [name]: weight }, x)
        .square()
        .sum();
    const weight = rl.tensor([[1, 2]]);
    const each = rl.func.vmap((x) => rl.func.grad(loss)(weight, x))(rl.eye(2).add(1));
    await holds(each.flatten(), [16, 8, 10, 20]);
    await fails(() => loss(weight, rl.ones([3])), /3/);
    await fails(() => rl.func.functionalCall(model, { absent: weight }, weight), /no tensor/);
    ok(model.parameters()[0] === own, "the weight is back");
  },

  async "a custom function has its own rule in both modes"(rl) {
    const Cube = cube(rl);
    const x = leaf(rl, [1, 2]);
    rl.tidy(() => Cube.apply(x.add(0), 2).sum()).backward();
    await holds(x.grad, [6, 24]);
    const total = (y) => Cube.apply(y, 1).sum();
    await holds(rl.func.jacfwd(total)(x.detach()), [3, 12]);
    await holds(rl.func.hessian(total)(x.detach()), [
      [6, 0],
      [0, 12],
    ]);

    class Forgetful extends Cube {
      static backward = (_, grad) => grad;
    }
    await fails(() => Forgetful.apply(x, 1).sum().backward(), /returned 1 values, but 2/);
  },

  async "a gradient rule sees the inputs, the output and which input is wanted"(rl) {
    const asked = [];
    const power = rl.autograd.customGradient(
      (base, exponent) => base.pow(exponent),
      ({ inputs: [base, exponent], output, gradient, index }) => {
        asked.push(index);
        return gradient.mul(output).mul(index === 0 ? exponent.div(base) : base.log());
      },
    );
    const exponent = leaf(rl, 3);
    power(rl.tensor(2), exponent).backward();
    equal(asked, [1]);
    await near(exponent.grad, 8 * Math.LN2);
  },

  async "forwardGrad and reverseGrad agree with the Jacobian"(rl) {
    const polar = (p) => rl.stack([p.index(1).cos(), p.index(1).sin(), p.index(0)]).mul(p.index(0));
    const x = rl.tensor([2, 0.5]);
    const [c, s] = [Math.cos(0.5), Math.sin(0.5)];
    const expected = [
      [c, -2 * s],
      [s, 2 * c],
      [4, 0],
    ];
    const { value, jacobian } = rl.forwardGrad(polar, x);
    await near(value, [2 * c, 2 * s, 4]);
    await near(jacobian, expected);
    await near(rl.func.jacrev(polar)(x), expected);
    await near(rl.reverseGrad(polar, x, rl.tensor([0, 1, 0])).gradient, expected[1]);
    const summed = rl.reverseGrad(polar, x);
    await near(summed.gradient, [c + s + 4, 2 * (c - s)]);
    equal(
      [summed.value.requiresGrad, summed.gradient.requiresGrad, x.requiresGrad],
      [false, false, false],
    );
  },

  async "transforms nest"(rl) {
    const { grad, jvp, vmap } = rl.func;
    await near(grad(grad((x) => x.sin()))(rl.tensor(1)), -Math.sin(1));
    await near(
      jvp(
        grad((x) => x.pow(3)),
        [rl.tensor(2)],
        [rl.tensor(1)],
      )[1],
      12,
    );
    const scale = leaf(rl, 3);
    const perSample = vmap(
      grad((x, w) => x.square().mul(w)),
      { inDims: [0, null] },
    )(rl.tensor([1, 2]), scale);
    await holds(perSample, [6, 12]);
    perSample.sum().backward();
    await holds(scale.grad, 6);
    await fails(() => grad((x) => x)(rl.ones([2])), /must be 0-d/);
  },
};
