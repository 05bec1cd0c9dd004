// Times the workloads side by side, in whatever runtime has loaded the libraries.

import { forJax, forRushlight, forTensorFlow } from "./workloads.js";

const ROUNDS = 5;
const ROUND_MS = 60;

async function timed(step, milliseconds) {
  const start = performance.now();
  let count = 0;
  do {
    await step();
    count++;
  } while (performance.now() - start < milliseconds);
  return (performance.now() - start) / count;
}

function requireAgreement(workload, library, values, expected) {
  const size = expected.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
  if (
    values.length !== expected.length ||
    !values.every((value, i) => Math.abs(value - expected[i]) <= 1e-3 * size)
  ) {
    throw new Error(`${workload}: ${library} disagrees with Rushlight`);
  }
}

/** Gives the median milliseconds of a step, by workload and library. The libraries take turns. */
export async function measure({ rl, tf, jax }, device) {
  const theirs = device === "cpu" ? "wasm" : device;
  await jax.init(theirs);
  jax.defaultDevice(theirs);
  if (!(await tf.setBackend(theirs))) throw new Error(`TensorFlow.js has no ${theirs} here`);
  const libraries = {
    Rushlight: forRushlight(rl, device, true),
    "Rushlight, no tidy": forRushlight(rl, device, false),
    "TensorFlow.js": forTensorFlow(tf),
    "jax-js": forJax(jax, false),
    "jax-js, jit": forJax(jax, true),
  };
  const results = {};
  for (const workload of Object.keys(libraries.Rushlight)) {
    const runs = Object.entries(libraries).map(([library, all]) => ({
      library,
      step: all[workload](),
      times: [],
    }));
    let expected;
    for (const { library, step } of runs) {
      await step();
      const second = await step();
      expected ??= second;
      requireAgreement(workload, library, second, expected);
      await timed(step, 3 * ROUND_MS);
    }
    for (let round = 0; round < ROUNDS; round++) {
      for (const { step, times } of runs) times.push(await timed(step, ROUND_MS));
    }
    const median = (times) => times.sort((a, b) => a - b)[ROUNDS >> 1];
    results[workload] = Object.fromEntries(
      runs.map(({ library, times }) => [library, median(times)]),
    );
  }
  return results;
}
