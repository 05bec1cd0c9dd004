// The same programs for each library. Each gives a step that computes, frees, and reads its result.

const CHAIN_SIZE = 2 ** 18;
const ADDITIONS = 100;
const [BATCH, INPUTS, HIDDEN, CLASSES] = [64, 784, 128, 10];
const RATE = 0.01;

/** The same values for all, as `[data, shape]`. */
function wave(phase, scale, ...shape) {
  const length = shape.reduce((a, b) => a * b);
  return [Float32Array.from({ length }, (_, i) => scale * Math.sin(phase + i * 1.7)), shape];
}

const square = (size) => [wave(0, 1, size, size), wave(1, 1, size, size)];
const chainInputs = () => [wave(0, 1, CHAIN_SIZE), wave(1, 1, CHAIN_SIZE)];
const narrowInputs = () => [wave(0, 1, 32), wave(1, 1, 32)];
const weights = () => [
  wave(2, 0.03, INPUTS, HIDDEN),
  wave(3, 0.03, HIDDEN),
  wave(4, 0.1, HIDDEN, CLASSES),
  wave(5, 0.1, CLASSES),
];

function batch() {
  const oneHot = Float32Array.from(
    { length: BATCH * CLASSES },
    (_, i) => i % CLASSES === Math.floor(i / CLASSES) % CLASSES,
  );
  return [wave(6, 1, BATCH, INPUTS), [oneHot, [BATCH, CLASSES]]];
}

function repeated(start, step) {
  let value = start;
  for (let i = 0; i < ADDITIONS; i++) value = step(value);
  return value;
}

function table({ matmul, chain, additions, mlp }) {
  return {
    "matmul 128": () => matmul(square(128)),
    "matmul 512": () => matmul(square(512)),
    "pointwise chain": () => chain(chainInputs()),
    "32-wide additions": () => additions(narrowInputs()),
    "MLP step": () => mlp(batch(), weights()),
  };
}

/** Without `tidies`, nothing is ever freed by hand. */
export function forRushlight(rl, device, tidies) {
  const made = (inputs) => inputs.map(([data, shape]) => rl.tensor(data, { shape, device }));
  const read = (compute) => (tidies ? rl.tidy(() => rl.tidy(compute).data()) : compute().data());
  const of = (compute) => (inputs) => {
    const [a, b] = made(inputs);
    return () => read(() => compute(a, b));
  };
  return table({
    matmul: of((a, b) => a.matmul(b)),
    chain: of((a, b) => a.mul(b).add(a).tanh().mul(0.5).add(b).relu()),
    additions: of((a, b) => repeated(a, (sum) => sum.add(b))),
    mlp(data, initial) {
      const [x, y] = made(data);
      const parameters = made(initial).map((weight) => weight.requiresGrad_());
      const [w1, b1, w2, b2] = parameters;
      const optimizer = new rl.optim.SGD(parameters, { lr: RATE });
      return () =>
        read(() => {
          optimizer.zeroGrad();
          const logits = x.matmul(w1).add(b1).relu().matmul(w2).add(b2);
          const loss = logits.logSoftmax(1).mul(y).sum().div(-BATCH);
          loss.backward();
          optimizer.step();
          return loss;
        });
    },
  });
}

export function forTensorFlow(tf) {
  const made = (inputs) => inputs.map(([data, shape]) => tf.tensor(data, shape));
  async function read(compute) {
    const result = tf.tidy(compute);
    const data = await result.data();
    result.dispose();
    return data;
  }
  const of = (compute) => (inputs) => {
    const [a, b] = made(inputs);
    return () => read(() => compute(a, b));
  };
  return table({
    matmul: of((a, b) => tf.matMul(a, b)),
    chain: of((a, b) => tf.relu(tf.add(tf.mul(tf.tanh(tf.add(tf.mul(a, b), a)), 0.5), b))),
    additions: of((a, b) => repeated(a, (sum) => tf.add(sum, b))),
    mlp(data, initial) {
      const [x, y] = made(data);
      const parameters = made(initial).map((weight) => tf.variable(weight));
      const [w1, b1, w2, b2] = parameters;
      const optimizer = tf.train.sgd(RATE);
      const loss = () => {
        const logits = tf.add(tf.matMul(tf.relu(tf.add(tf.matMul(x, w1), b1)), w2), b2);
        return tf.div(tf.sum(tf.mul(tf.logSoftmax(logits), y)), -BATCH);
      };
      return () => read(() => optimizer.minimize(loss, true, parameters));
    },
  });
}

/** With `compiles`, each step is wrapped in `jit`. */
export function forJax({ numpy: np, nn, jit, valueAndGrad }, compiles) {
  const made = (inputs) => inputs.map(([data, shape]) => np.array(data, { shape }));
  const prepared = (compute) => (compiles ? jit(compute) : compute);
  const of = (compute) => (inputs) => {
    const [[a, b], run] = [made(inputs), prepared(compute)];
    return () => run(a.ref, b.ref).data();
  };
  return table({
    matmul: of((a, b) => np.matmul(a, b)),
    chain: of((a, b) => nn.relu(np.tanh(a.ref.mul(b.ref).add(a)).mul(0.5).add(b))),
    additions: of((a, b) => {
      const total = repeated(a, (sum) => sum.add(b.ref));
      b.dispose();
      return total;
    }),
    mlp(data, initial) {
      const [x, y] = made(data);
      let parameters = made(initial);
      const loss = ([w1, b1, w2, b2], inputs, targets) => {
        const logits = np.matmul(nn.relu(np.matmul(inputs, w1).add(b1)), w2).add(b2);
        return nn.logSoftmax(logits, 1).mul(targets).sum().div(-BATCH);
      };
      const step = prepared((current, inputs, targets) => {
        const [value, grads] = valueAndGrad(loss)(
          current.map((weight) => weight.ref),
          inputs,
          targets,
        );
        return [value, current.map((weight, place) => weight.sub(grads[place].mul(RATE)))];
      });
      return async () => {
        const [value, updated] = step(parameters, x.ref, y.ref);
        parameters = updated;
        // It runs only what is read, so the update must be asked for too.
        await Promise.all(updated.map((weight) => weight.blockUntilReady()));
        return value.data();
      };
    },
  });
}
