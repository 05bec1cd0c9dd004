// Trains a small network to tell rings apart, then saves it in a file that Python reads.
//
//   npm install rushlight && npm pkg set type=module
//   bun train.ts [cpu|webgpu|auto] [FILE]      (or node, from 22.18)

import * as rl from "rushlight";

const { nn } = rl;
const RINGS = 3;

class Classifier extends nn.Module {
  hidden = new nn.Linear(2, 32);
  norm = new nn.LayerNorm(32);
  output = new nn.Linear(32, RINGS);

  forward(points: rl.Tensor): rl.Tensor {
    return this.output.forward(nn.functional.gelu(this.norm.forward(this.hidden.forward(points))));
  }
}

/** Noisy points on rings around the origin, and the ring of each. */
function sample(count: number): [points: rl.Tensor, rings: rl.Tensor] {
  const rings = rl.randint(RINGS, [count]);
  const angles = rl.rand([count]).mul(2 * Math.PI);
  const radii = rl.randn([count]).mul(0.1).add(rings).add(1);
  return [rl.stack([angles.cos().mul(radii), angles.sin().mul(radii)], 1), rings];
}

// Declared here, so that the script needs no package of types.
declare const process: { argv: string[] };
const [device = "auto", file = "rings.safetensors"] = process.argv.slice(2);
rl.setDefaultDevice(device as rl.DeviceName);
rl.manualSeed(0);
console.log(`${rl.backend()} on ${rl.getDefaultDevice()}`);

const model = new Classifier();
const optimizer = new rl.optim.AdamW(model.parameters(), { lr: 0.02 });
for (let step = 1; step <= 100; step++) {
  const [points, rings] = sample(128);
  const loss = nn.functional.crossEntropy(model.forward(points), rings);
  optimizer.zeroGrad();
  loss.backward();
  optimizer.step();
  const value = await loss.item();
  if (step % 20 === 0) console.log(`step ${step}: loss ${value.toFixed(6)}`);
}

const [points, rings] = sample(1000);
const hits = rl.noGrad(() => model.forward(points).argmax(1).eq(rings));
console.log(`accuracy ${(await hits.float().mean().item()).toFixed(3)}`);
await rl.safetensors.save(model.stateDict(), file);
