// The server of these tests, which served.py repeats. Its argument is JSON of Python's options.

import * as rl from "../../js/dist/index.js";

const { nn } = rl;
const inMilliseconds = ["timeout", "max_graph_age"];
const { kind, diesInUpdate, ...options } = Object.fromEntries(
  Object.entries(JSON.parse(process.argv[2])).map(([name, value]) => [
    name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    inMilliseconds.includes(name) ? value * 1000 : value,
  ]),
);

function build() {
  rl.manualSeed(1);
  if (kind === "counter") {
    const model = new nn.Linear(1, 1, { bias: false });
    nn.init.zeros_(model.weight);
    return [model, new rl.optim.SGD(model.parameters(), { lr: 1 })];
  }
  const middle = kind === "stateful" ? [new nn.BatchNorm1d(8), new nn.Dropout(0.5)] : [];
  const layers = [new nn.Linear(4, 8), ...middle, new nn.Tanh(), new nn.Linear(8, 2)];
  const model = new nn.Sequential(...layers);
  return [model, new rl.optim.SGD(model.parameters(), { lr: 0.1, momentum: 0.9 })];
}

const [model, optimizer] = build();
if (diesInUpdate) optimizer.step = () => process.kill(process.pid, 9);
const routes = {
  echo: (_, tensor) => tensor,
  needs: (_, tensor) => ({ gradient: tensor.requiresGrad }),
  state: () => rl.cat(Object.values(model.stateDict()).map((x) => x.flatten().float())),
  count: async (state) => Object.assign(state, { count: (state.count ?? 0) + 1 }),
  fail() {
    throw new Error("from the handler");
  },
};
console.log((await rl.remote.serveModel(model, optimizer, { routes, ...options })).url);
