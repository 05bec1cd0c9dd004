// `<rushlight-cell>` from one script tag, and the React example.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launch, serve } from "./browser.js";
import { PACKAGE, run, tool } from "./programs.js";
import { examples, REPOSITORY, SITE, servePythonSite } from "./python_site.js";

let site, notebook, browser, page, cell;

before(async () => {
  [site, browser] = [await servePythonSite(), await launch()];
  notebook = await serve(SITE, { "access-control-allow-origin": "*" });
  const [manual] = examples("embedding.md", "html");
  writeFileSync(join(site.root, "cells.html"), manual.replace("https://example.org", notebook.url));
  page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(`${site.url}/cells.html`);
  cell = page.locator("rushlight-cell").first();
});

after(() => Promise.all([browser.close(), site.close(), notebook.close()]));

async function finished(cell) {
  await cell
    .getByRole("status")
    .filter({ hasText: /\d s|Failed|Stopped/ })
    .waitFor();
  return cell.locator(".output").textContent();
}

async function typeAndRun(cell, code) {
  await cell.getByRole("textbox").fill(code);
  await cell.getByRole("textbox").press("Shift+Enter");
}

test("the manual's cell runs from another site's script, and draws", async () => {
  await cell.getByRole("button", { name: "Run" }).click();
  assert.match(await finished(cell), /^tensor\(0.7/);
  assert.ok(
    await cell.getByRole("img").evaluate((image) => image.decode().then(() => image.width)),
  );
});

test("output and errors that hold HTML are shown as text", async () => {
  const html = '<img src=x onerror="document.title = 1"><b>bold</b>';
  await typeAndRun(cell, `print('${html}')\nraise ValueError('${html}')`);
  const shown = await finished(cell);
  assert.ok(shown.startsWith(`${html}\n`) && shown.endsWith(`ValueError: ${html}`), shown);
  assert.equal(await cell.locator(".output :not(pre)").count(), 0);
});

test("the editor indents, the button stops, and cells share their variables", async () => {
  const editor = cell.getByRole("textbox");
  await editor.clear();
  await editor.pressSequentially("n = 0\nwhile True:\nn = 7");
  assert.equal(await editor.inputValue(), "n = 0\nwhile True:\n    n = 7");
  await editor.press("Control+Enter");
  await cell.getByRole("button", { name: "Stop" }).click();
  assert.match(await finished(cell), /interrupted; its variables are kept/);
  await page.evaluate(() => document.body.append(document.createElement("rushlight-cell")));
  const second = page.locator("rushlight-cell").last();
  await typeAndRun(second, "print('1%\\r99%'); n * 6");
  assert.equal(await finished(second), "99%\n42\n");
});

test("a flood leaves a short tail and an error, and Python ends with the last cell", async () => {
  await typeAndRun(cell, "while True: print('line')");
  const shown = await finished(cell);
  assert.ok(shown.length <= 50_000 && /printed more than/.test(shown.slice(-200)));
  await page.evaluate(() => document.body.replaceChildren());
  assert.equal(await page.locator("iframe").count(), 0);
});

test("both modules can be imported on a server", async () => {
  const { Runtime } = await import("../dist/python/index.js");
  await import("../dist/cell/index.js");
  await assert.rejects(new Runtime().run("1"), /needs a browser/);
});

test("the React example works in a Vite build, under a sub-path", async () => {
  const project = join(site.root, "app");
  mkdirSync(join(project, "node_modules"), { recursive: true });
  for (const file of ["index.html", "app.jsx"]) {
    cpSync(join(REPOSITORY, "examples", "react", file), join(project, file));
  }
  symlinkSync(PACKAGE, join(project, "node_modules", "rushlight"));
  for (const name of ["react", "react-dom"]) {
    symlinkSync(join(PACKAGE, "node_modules", name), join(project, "node_modules", name));
  }
  await run(tool("vite"), ["build", "--base=./"], { cwd: project });
  symlinkSync(join(site.root, "bare"), join(project, "dist", "pyodide"));
  await page.goto(`${site.url}/app/dist/`);
  await page.getByText("9.0% 24.5% 66.5%").waitFor();
  await page.locator("input").fill("5 5");
  await page.getByText("50.0% 50.0%").waitFor();
  await cell.getByRole("button").click();
  assert.match(await finished(cell), /\[1\., 1\., 1\.\]\]\)/);
});
