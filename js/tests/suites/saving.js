// Tensors as files and as text.

import { equal, fails, holds } from "./checks.js";

export const tests = {
  async "DLPack shares memory, once for each capsule"(rl) {
    const x = rl.arange(6, { device: "cpu" }).reshape(2, 3);
    const capsule = rl.DlpackCapsule.fromAddress(rl.toDlpack(x.T.index("1:")).release());
    const shared = rl.fromDlpack(capsule);
    shared.mul_(10);
    await holds(x, [
      [0, 10, 20],
      [3, 40, 50],
    ]);
    x.dispose();
    await holds(shared, [
      [10, 40],
      [20, 50],
    ]);
    await fails(() => rl.fromDlpack(capsule), /already been used/);
    await fails(() => rl.fromDlpack(8n), /expected a capsule/);
    await fails(() => rl.DlpackCapsule.fromAddress(0), /not the address/);
    await fails(() => rl.toDlpack(rl.ones(1, { requiresGrad: true, device: "cpu" })), /detach/);
  },

  async "a checkpoint's file follows the optimizer, and is loaded again"(rl) {
    const [files, system] = ["node:fs", "node:os"].map((name) =>
      globalThis.process?.getBuiltinModule(name),
    );
    if (!files)
      return fails(() => new rl.nn.Linear(1, 1).checkpoint("x"), /a browser has no files/);
    const folder = files.mkdtempSync(`${system.tmpdir()}/rushlight-`);
    try {
      const model = new rl.nn.Linear(1, 1).checkpoint(
        `${folder}/model`,
        (updates) => updates % 2 === 0,
      );
      const scale = rl.ones(1, { requiresGrad: true }).checkpoint(`${folder}/scale`);
      const optimizer = new rl.optim.SGD([...model.parameters(), scale], { lr: 0.1 });
      const weights = [];
      for (const _ of [1, 2, 3]) {
        model.forward(scale).sum().backward();
        optimizer.step();
        weights.push(await model.weight.tolist());
      }
      await holds(new rl.nn.Linear(1, 1).checkpoint(`${folder}/model`).weight, weights[1]);
      await holds(rl.zeros(1).checkpoint(`${folder}/scale`), await scale.tolist());
      await fails(() => new rl.nn.Linear(2, 1).checkpoint(`${folder}/model`), /weight has shape/);
      await fails(() => rl.zeros(2).checkpoint(`${folder}/scale`), /of shape \[2\]/);
      equal(files.readdirSync(folder).sort(), ["model", "scale"]);
    } finally {
      files.rmSync(folder, { recursive: true });
    }
  },

  async "a safetensors file has the format's layout, and reads back"(rl, device) {
    const file = await rl.safetensors.encode(
      { float32: rl.tensor([[1, 2]]).T, "é😀": rl.tensor(7n) },
      { bool: "int8" },
    );
    const length = Number(new DataView(file.buffer).getBigUint64(0, true));
    equal(JSON.parse(new TextDecoder().decode(file.subarray(8, 8 + length))), {
      __metadata__: { bool: "int8" },
      "é😀": { dtype: "I64", shape: [], data_offsets: [0, 8] },
      float32: { dtype: "F32", shape: [2, 1], data_offsets: [8, 16] },
    });
    equal(new Float32Array(file.slice(-8).buffer), [1, 2]);
    const { tensors, metadata } = rl.safetensors.decode(file);
    equal([metadata, tensors.float32.device], [{ bool: "int8" }, device]);
    await holds(tensors["é😀"], 7);
    await fails(() => rl.safetensors.decode(file.subarray(0, -1)), /not a whole, valid file/);
    await fails(() => rl.safetensors.encode({ x: [1] }), /"x" is not a tensor/);
  },

  async "a tensor survives base64 and text"(rl) {
    const x = rl.randn([3000]);
    equal(await rl.io.decode(await rl.io.encode(x, "base64")).data(), await x.data());
    equal(await rl.io.fromText(await rl.io.toText(x)).data(), await x.data());
    for (const text of [
      "[[1, -0], [NaN, -Infinity]]",
      "[9007199254740993, -1]:int64",
      "[true, false]:bool",
      "[(1 -2.5)]:complex64",
      "[[], []]",
      "0.1:float64",
    ]) {
      equal(await rl.io.toText(rl.io.fromText(text)), text);
    }
    await fails(() => rl.io.fromText("[[1], [2, 3]]"), /expected a list of 1/);
    await fails(() => rl.io.fromText("[".repeat(1000) + "]".repeat(1000)), /nested more than 64/);
    for (const text of ["", "[1", "1]", "[1 2]", "[1,]", "[x]", "1, 2", "[1]:float"]) {
      await fails(() => rl.io.fromText(text), /SyntaxError/);
    }
  },
};
