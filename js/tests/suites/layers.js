// Layers and optimizers, against the answers that record_layers.py got from PyTorch.

import { equal, fails, holds, near, ok } from "./checks.js";
import answers from "./layer_answers.json" with { type: "json" };
import cases from "./layer_cases.json" with { type: "json" };

const TOLERANCE = 1e-4;

function wave(rl, shape, phase) {
  return rl
    .arange(shape.reduce((a, b) => a * b, 1))
    .mul(1.7)
    .add(phase)
    .sin()
    .reshape(shape);
}

function given(rl, spec, phase) {
  if (Array.isArray(spec)) return wave(rl, spec, phase);
  const [entry] = Object.entries(spec);
  return entry ? rl.tensor(entry[1], { dtype: entry[0] }) : spec;
}

function withWaves(rl, module) {
  for (const [phase, parameter] of module.parameters().entries()) {
    parameter.detach().copy_(wave(rl, parameter.shape, phase).mul(0.5));
  }
  return module;
}

const lists = (tensors) => Promise.all(tensors.map((x) => x.tolist()));

async function checkLayer(rl, layer, answer) {
  let module = new rl.nn[layer.class](...layer.args, layer.options);
  if (layer.stack) module = new rl.nn[layer.stack](module, 2);
  withWaves(rl, module).train(!layer.eval);
  equal(Object.keys(module.stateDict()), answer.names);
  const inputs = layer.inputs.map((spec, place) => given(rl, spec, place + 0.5));
  const call =
    layer.call &&
    Object.fromEntries(Object.entries(layer.call).map(([k, spec]) => [k, given(rl, spec, 0)]));
  const outputs = [await module.forward(...inputs, call)].flat(2);
  const weighted = (x, phase) => x.mul(wave(rl, x.shape, phase)).sum();
  if (answer.gradients.length > 0) rl.autograd.backward(outputs.map((x) => weighted(x, 0)));
  await near(await lists(outputs), answer.outputs, TOLERANCE);
  await near(
    await lists(module.parameters().map(({ grad }) => weighted(grad, 1))),
    answer.gradients,
    TOLERANCE,
  );
  await near(
    await lists(module.namedBuffers().map(([, buffer]) => buffer)),
    answer.buffers,
    TOLERANCE,
  );
}

async function checkOptimizer(rl, { class: name, options }, expected) {
  const { nn } = rl;
  const model = withWaves(
    rl,
    new nn.Sequential(new nn.Linear(3, 4), (x) => x.tanh(), new nn.Linear(4, 1)),
  );
  const groups = [
    { params: model.at(0).parameters() },
    { params: model.at(2).parameters(), lr: 0.02 },
  ];
  let optimizer = new rl.optim[name](groups, options);
  const losses = [];
  for (let step = 0; step < 6; step++) {
    if (step === 3) {
      // Training must go on unchanged from a saved state.
      const file = await rl.safetensors.encode(optimizer.stateDict());
      optimizer = new rl.optim[name](groups, options);
      await optimizer.loadStateDict(rl.safetensors.decode(file).tensors);
    }
    const loss = rl.tidy(() => {
      optimizer.zeroGrad();
      const error = nn.functional.mseLoss(
        model.forward(wave(rl, [5, 3], 0.5)),
        wave(rl, [5, 1], 2),
      );
      error.backward();
      nn.utils.clipGradNorm_(model.parameters(), 0.5);
      optimizer.step();
      return error.item();
    });
    losses.push(await loss);
  }
  await near(losses, expected, TOLERANCE);
}

function scheduleOf(rl, { class: name, args, options, inner }, optimizer) {
  const Schedule = rl.optim.lrScheduler[name];
  if (!inner) return new Schedule(optimizer, ...args, options);
  const parts = inner.map((each) => scheduleOf(rl, each, optimizer));
  return name === "ChainedScheduler"
    ? new Schedule(parts)
    : new Schedule(optimizer, parts, ...args);
}

async function checkSchedule(rl, item, expected) {
  const fresh = () => {
    const groups = [{ params: [rl.zeros(1)] }, { params: [rl.zeros(1)], lr: 0.02 }];
    return scheduleOf(rl, item, new rl.optim.SGD(groups, { lr: 0.1, momentum: 0.5 }));
  };
  let schedule = fresh();
  const seen = [];
  for (let step = 0; step < 12; step++) {
    if (step === 5) {
      const saved = JSON.stringify(schedule.stateDict());
      schedule = fresh();
      schedule.loadStateDict(JSON.parse(saved));
    }
    seen.push([...schedule.getLastLr(), schedule.optimizer.paramGroups[0].momentum]);
    schedule.step(2 + Math.sin(step));
  }
  await near(seen, expected, 1e-7);
}

function eachCase(kind, check) {
  const test = (item, place) => [
    `${item.class} (${place}) follows PyTorch`,
    (rl) => check(rl, item, answers[kind][place]),
  ];
  return Object.fromEntries(cases[kind].map(test));
}

export const tests = {
  ...eachCase("layers", checkLayer),
  ...eachCase("optimizers", checkOptimizer),
  ...eachCase("schedules", checkSchedule),

  async "schedules follow a function of the step"(rl) {
    const { LambdaLR, MultiplicativeLR } = rl.optim.lrScheduler;
    const ratesOf = (Schedule) => {
      const schedule = new Schedule(new rl.optim.SGD([rl.zeros(1)], { lr: 1 }), (step) => step + 2);
      return [0, 1, 2].flatMap(() => [schedule.getLastLr(), schedule.step()][0]);
    };
    equal(
      [ratesOf(LambdaLR), ratesOf(MultiplicativeLR)],
      [
        [2, 3, 4],
        [1, 3, 12],
      ],
    );
  },

  async "Muon steps along the gradient's nearest orthogonal matrix"(rl) {
    const weight = rl.zeros([2, 2], { requiresGrad: true });
    weight.grad = rl.tensor([
      [0, 3],
      [-0.5, 0],
    ]);
    const converging = { nsCoefficients: [1.5, -0.5, 0], nsSteps: 12 };
    new rl.optim.Muon([weight], { lr: 1, ...converging }).step();
    // The iteration runs in bfloat16.
    await near(
      weight,
      [
        [0, -1],
        [1, 0],
      ],
      1e-2,
    );
    await fails(() => new rl.optim.Muon([rl.zeros(2)]), /expected matrices/);
  },

  async "positions are sines and cosines, past the first table too"(rl) {
    const encoding = new rl.nn.PositionalEncoding(4);
    const at = (time) => [time, time / 100].flatMap((angle) => [Math.sin(angle), Math.cos(angle)]);
    for (const length of [3, 300]) {
      await near(
        rl.tidy(() => encoding.forward(rl.zeros([length, 2, 4])).index(-1, 1)),
        at(length - 1),
      );
    }
    equal(encoding.stateDict(), {});
  },

  async "forward hooks run in order, may replace the result, and can be removed"(rl) {
    const model = new rl.nn.ModuleDict({
      first: new rl.nn.Identity(),
      head: new rl.nn.Linear(1, 1),
    });
    equal(Object.keys(model.stateDict()), ["head.weight", "head.bias"]);
    const [layer, seen] = [model.get("first"), []];
    const remove = layer.registerForwardHook((_, [input], output) => output.add(input));
    layer.registerForwardHook((_, __, output) => void seen.push(output));
    layer.forward(rl.ones(1));
    remove();
    layer.forward(rl.ones(1));
    equal(await lists(seen), [[2], [1]]);
  },

  async "a loader gives each sample once, in a new order that a seed repeats"(rl) {
    const { DataLoader, TensorDataset } = rl.utils.data;
    const rows = new TensorDataset(rl.arange(10), rl.arange(10).mul(2));
    const loader = new DataLoader(rows, { batchSize: 4, shuffle: true });
    const pass = async () => {
      const batches = [...loader];
      for (const [x, y] of batches) await holds(y, await x.mul(2).tolist());
      return (await lists(batches.map(([x]) => x))).flat();
    };
    rl.manualSeed(1);
    const [first, second] = [await pass(), await pass()];
    rl.manualSeed(1);
    equal(
      [await pass(), first.toSorted(), loader.length],
      [first, await rl.arange(10).tolist(), 3],
    );
    ok(`${first}` !== `${second}`, "the passes differ");

    const samples = [1, 2, 3].map((n) => ({
      name: `${n}`,
      pair: [Uint8Array.of(n, 0), BigInt(n)],
    }));
    const [{ name, pair }, ...rest] = new DataLoader(samples, { batchSize: 2, dropLast: true });
    equal(
      [name, await lists(pair), rest],
      [
        ["1", "2"],
        [
          [
            [1, 0],
            [2, 0],
          ],
          [1, 2],
        ],
        [],
      ],
    );
  },

  async "a module finds what is in its fields, and shared parameters once"(rl) {
    const { nn } = rl;
    class Model extends nn.Module {
      myScale = new nn.Parameter(rl.ones([1]));
      count = new nn.Buffer(rl.zeros([], { dtype: "int64" }));
      blocks = [new nn.Linear(1, 1, { bias: false }), new nn.Dropout()];
      tied = this.blocks[0];
      cached = rl.ones([1]);
    }
    const model = rl.tidy(() => {
      const made = new Model();
      return () => made;
    })();
    equal(
      model.namedParameters().map(([name]) => name),
      ["myScale", "blocks.0.weight"],
    );
    equal(Object.keys(model.stateDict()), ["myScale", "count", "blocks.0.weight", "tied.weight"]);
    equal(model.eval().blocks[1].training, false);
    model.myScale.sum().backward();
    model.to("float16").to("cpu");
    equal(
      [model.myScale.dtype, model.myScale.grad.device, model.count.dtype],
      ["float16", "cpu", "int64"],
    );
    ok(model.myScale.isLeaf && model.myScale.requiresGrad, "still a parameter");
    await holds(model.myScale.grad, [1]);
  },

  async "a state that does not fit changes nothing"(rl) {
    const layer = new rl.nn.Linear(2, 1);
    const before = await layer.weight.tolist();
    const state = { weight: rl.ones([1, 2]), bias: rl.ones([2]), extra: rl.ones([1]) };
    await fails(
      () => layer.loadStateDict(state),
      /bias has shape \[2\], not \[1\]; unexpected: extra/,
    );
    await holds(layer.weight, before);
    const report = layer.loadStateDict({ weight: state.weight }, { strict: false });
    equal(report, { missingKeys: ["bias"], unexpectedKeys: [] });
    await holds(layer.weight, [[1, 1]]);
  },

  async "isCausal hides later keys, with or without the weights"(rl) {
    const attention = new rl.nn.MultiheadAttention(4, 2, { batchFirst: true });
    const x = wave(rl, [1, 3, 4], 0);
    const attend = (options) => attention.forward(x, x, x, options)[0];
    const expected = await attend({ attnMask: rl.ones([3, 3]).triu(1).bool() }).tolist();
    await near(attend({ isCausal: true }), expected);
    await near(attend({ isCausal: true, needWeights: false }), expected);
  },

  async "wrong options are refused"(rl) {
    const { nn, optim } = rl;
    const { weight } = new nn.Linear(1, 1);
    await fails(
      () => new nn.Conv2d(1, 1, 1, { paddingMode: "reflect" }),
      /Conv2d: there is no option "paddingMode"/,
    );
    await fails(() => new nn.Linear(1, 1, false), /expected an object of options/);
    await fails(() => new nn.MultiheadAttention(5, 2), /embedDim \/ numHeads/);
    await fails(() => new optim.Adam([weight], { lr: -1 }), /lr cannot be -1/);
    await fails(() => new optim.SGD([weight], 0.1), /expected an object of options/);
    await fails(() => new optim.SGD([weight, weight]), /twice/);
    await fails(() => new optim.SGD([weight.mul(2)]), /leaf/);
  },
};
