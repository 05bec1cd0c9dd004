// The notebook's site in Chromium: its five notebooks, its size, working offline, and files.
//
// A software adapter is over a hundred times slower than the CPU device. So here the notebooks share
// a kernel, and train on WebGPU for only two steps. BROWSER_PYTHON_TESTS=all runs them unchanged.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";
import { codeCells, command, ready, runCell, textOf, visit } from "./notebook_site.js";
import { run } from "./programs.js";
import { REPOSITORY, SITE, WHEELS } from "./python_site.js";

const IS_WHOLE = process.env.BROWSER_PYTHON_TESTS === "all";
const NOTEBOOKS = readdirSync(join(REPOSITORY, "notebook", "files")).sort();
/** What each must have learnt on the CPU: a pattern, and the range of the number in it. */
const RESULTS = [
  [/centre ([\d.]+)/, 0.95, 1.05],
  [/accuracy ([\d.]+)%/, 82, 100],
  [/(\d) of 8 are right/, 6, 8],
  [/largest error ([\d.]+)/, 0, 0.04],
  [/energy -([\d.]+),/, 9.82, 9.8381],
];
const firstLosses = new Map();
let site;

before(async () => {
  site = await visit({ webgpu: false });
});

after(() => site.close());

const badge = (page) => page.locator("#rushlight-device");

/** Runs a notebook from top to bottom. Gives its output, and the first points of its curve. */
async function runNotebook(page, name, seconds) {
  await page.evaluate(
    async ([path, isWhole]) => {
      const { context, sessionContext } = jupyterapp.shell.currentWidget;
      const kernel = isWhole ? undefined : { id: sessionContext.session.kernel.id };
      if (context.path !== path)
        await jupyterapp.commands.execute("docmanager:open", { path, kernel });
    },
    [name, IS_WHOLE],
  );
  await ready(page, name);
  if (!IS_WHOLE) {
    await page.evaluate(async (seconds) => {
      const { model, sessionContext } = jupyterapp.shell.currentWidget;
      await sessionContext.session.kernel.requestExecute({ code: "%reset -f" }).done;
      for (const cell of model.sharedModel.cells) {
        cell.source = cell.source.replace(/^seconds = \d+/m, `seconds = ${seconds}`);
      }
    }, seconds);
  }
  await command(page, "notebook:run-all-cells");
  const cells = await codeCells(page);
  const [text, outputs] = [cells.map(textOf).join("\n"), cells.flatMap((cell) => cell.outputs)];
  assert.ok(
    cells.every((cell) => cell.execution_count),
    text,
  );
  assert.ok(
    !outputs.some((output) => output.output_type === "error" || output.name === "stderr"),
    text,
  );
  assert.ok(outputs.some((output) => output.data?.["image/svg+xml"]));
  const losses = JSON.parse(await runCell(page, "print([*curves.history.values()][0][1][:2])"));
  return { text, losses };
}

test("a first visit downloads under 25 MB before its first result", async (context) => {
  const { page, server, url } = site;
  await page.goto(url);
  await page.getByRole("link", { name: "Autograd from the start" }).click();
  await ready(page, NOTEBOOKS[0]);
  await badge(page).getByText("CPU").waitFor();
  // The rest of the site is fetched once a cell has finished, so this one waits to be counted.
  await page.evaluate(async () => {
    const code = "import torch, time; print(torch.ones(3).numpy().sum()); time.sleep(1)";
    const run = jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({
      code,
    });
    await new Promise((resolve) => {
      run.onIOPub = ({ content }) => content.text === "3.0" && resolve();
    });
  });
  const bytes = server.sent.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
  context.diagnostic(`${bytes} bytes in ${server.sent.length} requests`);
  assert.ok(bytes > 1e7 && bytes < 25e6, `${bytes} bytes`);
});

test("after it, the site starts with its server gone", async () => {
  const { page, server, url } = site;
  await badge(page).getByText("works offline").waitFor();
  server.close();
  await page.goto(url);
  await page.getByRole("link", { name: "Autograd from the start" }).click();
  await ready(page, NOTEBOOKS[0]);
  await badge(page).getByText("CPU").waitFor();
});

for (const [place, name] of NOTEBOOKS.entries()) {
  test(`${name} learns on the CPU, offline`, async () => {
    const { text, losses } = await runNotebook(site.page, name, 600);
    const [pattern, least, most] = RESULTS[place];
    const found = Number(pattern.exec(text)?.[1]);
    assert.ok(found >= least && found <= most, text);
    assert.deepEqual(site.foreign, []);
    firstLosses.set(name, losses);
  });
}

test("the stop button stops a loop, and keeps the variables", async () => {
  const { page } = site;
  const stopped = runCell(page, "kept = 42; print('begun')\nwhile True: pass");
  await page.locator(".jp-OutputArea").getByText("begun").waitFor();
  await page
    .getByRole("button", { name: "Interrupt the kernel" })
    .filter({ visible: true })
    .click();
  await stopped;
  assert.equal(await runCell(page, "kept"), "42");
});

test("tensors are drawn, errors end in the user's code, and tqdm works", async () => {
  const { page } = site;
  await runCell(page, "torch.eye(5)");
  assert.match((await codeCells(page)).at(-1).outputs[0].data["text/html"], /5 × 5.*<img/s);
  const error = await runCell(page, "torch.ones(2) @ torch.ones(3)");
  assert.ok(/matmul/.test(error) && !/_pyodide/.test(error), error);
  const bar = await runCell(page, "from tqdm.auto import tqdm\nfor _ in tqdm(range(3)): pass");
  assert.ok(/3\/3/.test(bar) && !/Warning/.test(bar), bar);
});

test("data is uploaded, a checkpoint downloaded, and work survives a reload", async () => {
  const { page } = site;
  const upload = {
    name: "my data.bin",
    mimeType: "application/octet-stream",
    buffer: Buffer.from([0, 255, 128]),
  };
  const choosing = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Upload Files" }).click();
  await (await choosing).setFiles(upload);
  const listed = (name) => page.locator(".jp-DirListing-item", { hasText: name });
  await listed(upload.name).waitFor();

  await listed("classifier.pt").click({ button: "right" });
  const downloaded = page.waitForEvent("download");
  await page.getByRole("menuitem", { name: "Download", exact: true }).click();
  const checkpoint = await (await downloaded).path();
  const loading = "import sys, torch; print(*torch.load(sys.argv[1])['5.weight'].shape)";
  const python = process.env.RUSHLIGHT_PYTHON ?? "python3";
  const env = { PYTHONPATH: join(REPOSITORY, "python") };
  assert.equal(
    await run(python, ["-m", "rushlight", "-c", loading, checkpoint], { env }),
    "10 784\n",
  );

  await runCell(page, "display.plot([1, 2], title='mine')");
  await page.waitForFunction(() => !jupyterapp.shell.currentWidget.model.dirty); // By autosave.
  await page.evaluate(async () => {
    const { shell } = jupyterapp; // Each open notebook would start a kernel.
    for (const tab of [...shell.widgets("main")]) if (tab !== shell.currentWidget) tab.dispose();
    await new Promise((resolve) => setTimeout(resolve, 2000));
  });
  await page.reload();
  await ready(page, NOTEBOOKS.at(-1));
  assert.equal(textOf((await codeCells(page)).at(-1)), "<plot of mine>");
  await page.locator(".jp-RenderedSVG img").last().waitFor({ state: "attached" });
  assert.equal(await runCell(page, "list(open('my data.bin', 'rb').read())"), "[0, 255, 128]");
  assert.deepEqual(site.foreign, []);
});

for (const name of NOTEBOOKS) {
  test(`${name} runs on WebGPU, with the CPU's losses`, async () => {
    if (name === NOTEBOOKS[0]) {
      await site.close();
      site = await visit({ webgpu: true });
      await site.page.goto(`${site.url}lab/index.html?path=${name}`);
      await ready(site.page, name);
      await badge(site.page).getByText("WebGPU").waitFor();
    }
    const { text, losses } = await runNotebook(site.page, name, 0.01);
    assert.match(text, /^'cuda'/);
    for (const [step, expected] of firstLosses.get(name).entries()) {
      assert.ok(Math.abs(losses[step] / expected - 1) < 2e-3, `${losses[step]} is not ${expected}`);
    }
    assert.deepEqual(site.foreign, []);
  });
}

test("an import loads one of Pyodide's own packages from its distribution", async () => {
  const { context, page, foreign } = site;
  const lock = JSON.parse(readFileSync(join(SITE, "pyodide", "pyodide-lock.json"), "utf8"));
  for (const name of ["matplotlib", "pandas", "scipy"]) {
    assert.match(lock.packages[name].file_name, /^https:.*\/full\/.*\.whl$/);
  }
  const { file_name: url } = lock.packages.iniconfig;
  const path = join(
    WHEELS,
    readdirSync(WHEELS).find((name) => name.startsWith("iniconfig")),
  );
  await context.route(url, (route) =>
    route.fulfill({ path, headers: { "access-control-allow-origin": "*" } }),
  );
  // The distribution repacks its wheels, so PyPI's has another digest.
  const digest = createHash("sha256").update(readFileSync(path)).digest("hex");
  await runCell(page, `import pyodide_js as p; p.lockfile.packages.iniconfig.sha256 = "${digest}"`);
  assert.equal(await runCell(page, "import iniconfig; iniconfig.__name__"), "'iniconfig'");
  assert.deepEqual(new Set(foreign), new Set([url]));
});
