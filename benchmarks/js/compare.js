// compare.js [native] [wasm] [chromium] [webgpu]: times the built package against TensorFlow.js and
// jax-js, on Node (native or wasm) and in Chromium (wasm or WebGPU).

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { launch, serve, withPage } from "../../js/tests/browser.js";
import { measure } from "./measure.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TENSORFLOW_SCRIPTS = [
  "tfjs/dist/tf",
  "tfjs-backend-wasm/dist/tf-backend-wasm",
  "tfjs-backend-webgpu/dist/tf-backend-webgpu",
];

async function onNode(backend) {
  process.env.RUSHLIGHT_BACKEND = backend;
  const rl = await import("../../js/dist/index.js");
  const tf = await import("@tensorflow/tfjs");
  await import("@tensorflow/tfjs-backend-wasm");
  const results = await measure({ rl, tf, jax: await import("@jax-js/jax") }, "cpu");
  return [`Node ${process.version}, ${backend}, threads: ${rl.getNumThreads()}`, results];
}

async function inPage(device) {
  const rl = await import("/js/dist/index.js");
  const jax = await import("/benchmarks/js/node_modules/@jax-js/jax/dist/index.js");
  const { measure } = await import("/benchmarks/js/measure.js");
  const { vendor, architecture } = (await navigator.gpu.requestAdapter()).info;
  const where = device === "cpu" ? "wasm" : `WebGPU on ${vendor} ${architecture}`;
  return [where, await measure({ rl, tf: globalThis.tf, jax }, device)];
}

async function inChromium(device) {
  const [server, browser] = [await serve(ROOT), await launch()];
  try {
    return await withPage(browser, `${server.url}/blank`, async (page) => {
      for (const script of TENSORFLOW_SCRIPTS) {
        await page.addScriptTag({
          url: `/benchmarks/js/node_modules/@tensorflow/${script}.es2017.js`,
        });
      }
      await page.evaluate(() =>
        tf.wasm.setWasmPaths("/benchmarks/js/node_modules/@tensorflow/tfjs-backend-wasm/dist/"),
      );
      const [where, results] = await page.evaluate(inPage, device);
      return [`Chromium ${browser.version()}, ${where}`, results];
    });
  } finally {
    await Promise.all([server.close(), browser.close()]);
  }
}

function report([title, results]) {
  const rows = Object.values(results);
  const libraries = Object.keys(rows[0]);
  const line = (cells) => console.log(`| ${cells.join(" | ")} |`);
  console.log(`\n${title}; milliseconds for a step\n`);
  line(["Workload", ...libraries]);
  line(["---", ...libraries.map(() => "---")]);
  for (const [workload, times] of Object.entries(results)) {
    line([workload, ...libraries.map((library) => times[library].toPrecision(3))]);
  }
  console.log();
  const peers = libraries.filter((library) => !library.startsWith("Rushlight"));
  for (const ours of libraries.filter((library) => !peers.includes(library))) {
    const speedup = (others) => {
      const ratios = rows.map(
        (times) => Math.min(...others.map((other) => times[other])) / times[ours],
      );
      return `${(ratios.reduce((a, b) => a * b) ** (1 / ratios.length)).toFixed(2)}x`;
    };
    const eager = speedup(peers.filter((peer) => !peer.endsWith("jit")));
    const each = peers.map((peer) => `${speedup([peer])} ${peer}`).join("; ");
    console.log(`${ours}: ${each}; ${eager} the faster eager peer at each workload`);
  }
}

const PLACES = {
  native: () => onNode("native"),
  wasm: () => onNode("wasm"),
  chromium: () => inChromium("cpu"),
  webgpu: () => inChromium("webgpu"),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PLACES);
if (!chosen.every((place) => place in PLACES))
  throw new Error(`choose among ${Object.keys(PLACES).join(", ")}`);
if (chosen.length === 1) report(await PLACES[chosen[0]]());
// A process loads the engine once, so each place gets its own.
else
  for (const place of chosen)
    execFileSync(process.execPath, [process.argv[1], place], { stdio: "inherit" });
