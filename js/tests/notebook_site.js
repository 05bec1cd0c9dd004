// Serves the built notebook under a sub-path, and drives JupyterLab in a page.

import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch, serve } from "./browser.js";
import { SITE } from "./python_site.js";

/** A browser for which the site's server is the only host. `foreign` lists requests to others. */
export async function visit({ webgpu, ...options }) {
  const root = mkdtempSync(join(tmpdir(), "rushlight-notebook-"));
  mkdirSync(join(root, "class"));
  symlinkSync(SITE, join(root, "class", "room"));
  const server = await serve(root);
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await launch({ webgpu, args });
  const context = await browser.newContext(options);
  context.setDefaultTimeout(240_000);
  const foreign = [];
  context.on("request", (request) => {
    const { origin, protocol } = new URL(request.url());
    if (origin !== server.url && protocol !== "data:") foreign.push(request.url());
  });
  const page = await context.newPage();
  page.on("dialog", (dialog) => dialog.accept());
  const close = async () => {
    await browser.close();
    server.close();
    rmSync(root, { recursive: true });
  };
  return { url: `${server.url}/class/room/`, server, context, page, foreign, close };
}

/** Waits until the notebook of that name is in front, with a kernel. */
export function ready(page, name) {
  return page.waitForFunction((name) => {
    const { context, sessionContext } = window.jupyterapp?.shell.currentWidget ?? {};
    return context?.path === name && sessionContext.session?.kernel?.status === "idle";
  }, name);
}

export function command(page, id, options) {
  const execute = ([id, options]) => jupyterapp.commands.execute(id, options).then(() => {});
  return page.evaluate(execute, [id, options]);
}

/** The code cells of the notebook in front, as its file would have them. */
export function codeCells(page) {
  return page.evaluate(() =>
    jupyterapp.shell.currentWidget.model.toJSON().cells.filter((cell) => cell.cell_type === "code"),
  );
}

export function textOf({ outputs }) {
  const parts = outputs.map(
    (output) => output.text ?? output.data?.["text/plain"] ?? output.traceback,
  );
  return parts.flat().join("\n");
}

/** Runs code in a new last cell, and gives its output. */
export async function runCell(page, code) {
  await page.evaluate((source) => {
    const { content, model } = jupyterapp.shell.currentWidget;
    model.sharedModel.addCell({ cell_type: "code", source });
    content.activeCellIndex = content.widgets.length - 1;
  }, code);
  await command(page, "notebook:run-cell");
  return textOf((await codeCells(page)).at(-1));
}
