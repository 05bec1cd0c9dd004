// @ts-check
// Trains a classifier in the page, and draws its loss and its answers as it learns.

import * as rl from "rushlight";

const { nn } = rl;
const STEPS = 200;
const POINTS = 256;
const CELLS = 40;
const COLOURS = ["#1f6fb2", "#d9730d"];

const status = /** @type {HTMLOutputElement} */ (document.getElementById("status"));
const [regions, curve] = [...document.querySelectorAll("canvas")].map(
  (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")),
);

/** @param {number[]} losses */
function drawCurve(losses) {
  const { width, height } = curve.canvas;
  const top = 1.1 * Math.max(...losses);
  curve.clearRect(0, 0, width, height);
  curve.fillText(top.toFixed(2), 4, 12);
  curve.fillText("0", 4, height - 4);
  curve.beginPath();
  for (const [step, loss] of losses.entries())
    curve.lineTo((step / STEPS) * width, (1 - loss / top) * height);
  curve.stroke();
}

/**
 * @param {Float32Array} chances That of the second spiral, in each cell.
 * @param {Float32Array} places Each point's x and y, from -1 to 1.
 */
function drawRegions(chances, places) {
  const size = regions.canvas.width;
  const cell = size / CELLS;
  regions.clearRect(0, 0, size, size);
  for (const [at, chance] of chances.entries()) {
    regions.globalAlpha = 0.7 * Math.abs(chance - 0.5);
    regions.fillStyle = COLOURS[Math.round(chance)];
    regions.fillRect(Math.floor(at / CELLS) * cell, (at % CELLS) * cell, cell, cell);
  }
  regions.globalAlpha = 1;
  for (let point = 0; point < POINTS; point++) {
    const [x, y] = places.subarray(2 * point).map((place) => ((place + 1) * size) / 2);
    regions.fillStyle = COLOURS[point % 2];
    regions.fillRect(x - 2, y - 2, 4, 4);
  }
}

async function train() {
  const device = new URLSearchParams(location.search).get("device") ?? "auto";
  rl.setDefaultDevice(/** @type {rl.DeviceName} */ (device));
  rl.manualSeed(0);

  const labels = rl.arange(POINTS).remainder(2);
  const radii = rl.linspace(0.1, 0.95, POINTS);
  const angles = radii
    .mul(8)
    .add(labels.mul(Math.PI))
    .add(rl.randn([POINTS]).mul(0.2));
  const points = rl.stack([angles.cos().mul(radii), angles.sin().mul(radii)], 1);
  const axis = rl.linspace(1 / CELLS - 1, 1 - 1 / CELLS, CELLS);
  const [grid, places] = [rl.cartesianProd(axis, axis), await points.data()];

  const model = new nn.Sequential(
    new nn.Linear(2, 32),
    new nn.Tanh(),
    new nn.Linear(32, 32),
    new nn.Tanh(),
    new nn.Linear(32, 2),
  );
  const optimizer = new rl.optim.Adam(model.parameters(), { lr: 0.02 });
  const losses = [];
  for (let step = 1; step <= STEPS; step++) {
    const loss = nn.functional.crossEntropy(model.forward(points), labels);
    optimizer.zeroGrad();
    loss.backward();
    optimizer.step();
    losses.push(await loss.item());
    if (step % 4 !== 0) continue;

    drawCurve(losses);
    drawRegions(await rl.noGrad(() => model.forward(grid).softmax(1).index(":", 1)).data(), places);
    status.value = `Step ${step} of ${STEPS} on ${rl.getDefaultDevice()}: loss ${losses[step - 1].toFixed(4)}`;
    await new Promise(requestAnimationFrame);
  }
  status.dataset.losses = losses.join();
}

train().catch((error) => {
  status.value = String(error);
  throw error;
});
