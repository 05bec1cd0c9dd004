// A site on loopback with the package, Pyodide and its wheels, and a `Runtime` in a page of it.

import { createHash } from "node:crypto";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { serve } from "./browser.js";
import { PACKAGE } from "./programs.js";

export const REPOSITORY = join(PACKAGE, "..");
const PYODIDE = join(PACKAGE, "node_modules", "pyodide");
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "rushlight");
export const SITE = process.env.RUSHLIGHT_SITE ?? join(CACHE, "site");
export const WHEELS = process.env.RUSHLIGHT_WHEELS ?? join(CACHE, "browser-wheels");

/** Pyodide as a site would serve it: its files, and wheels that its lock file lists. */
export function placePyodide(folder) {
  mkdirSync(folder, { recursive: true });
  const lock = JSON.parse(readFileSync(join(PYODIDE, "pyodide-lock.json"), "utf8"));
  lock.packages = {};
  for (const file of readdirSync(WHEELS).filter((name) => name.endsWith(".whl"))) {
    const [name, version] = file.split("-");
    const wheel = readFileSync(join(WHEELS, file));
    const sha256 = createHash("sha256").update(wheel).digest("hex");
    const about = { depends: [], imports: [name], install_dir: "site", package_type: "package" };
    lock.packages[name] = { name, version, file_name: file, sha256, ...about };
    symlinkSync(join(WHEELS, file), join(folder, file));
  }
  writeFileSync(join(folder, "pyodide-lock.json"), JSON.stringify(lock));
  for (const file of readdirSync(PYODIDE).filter((name) => name !== "pyodide-lock.json")) {
    symlinkSync(join(PYODIDE, file), join(folder, file));
  }
  return Object.keys(lock.packages);
}

/** `/bare/` is Pyodide as npm has it, without packages. */
export async function servePythonSite() {
  const root = mkdtempSync(join(tmpdir(), "rushlight-site-"));
  const packages = placePyodide(join(root, "pyodide"));
  symlinkSync(PACKAGE, join(root, "rushlight"));
  symlinkSync(PYODIDE, join(root, "bare"));
  const server = await serve(root);
  const close = () => {
    server.close();
    rmSync(root, { recursive: true });
  };
  return { root, url: server.url, packages, close };
}

/** Opens a page with the exports of `rushlight/python` as globals. */
export async function openPage(browser, site) {
  const page = await browser.newPage();
  await page.goto(`${site.url}/blank`);
  await page.evaluate(async () => {
    Object.assign(globalThis, await import("/rushlight/dist/python/index.js"));
  });
  return page;
}

/** Starts a `Runtime`, the page's `python`. Gives a function that runs code and gives its output. */
export async function startPython(page, options = {}) {
  await page.evaluate((options) => {
    globalThis.python = new Runtime({ initTimeout: 120_000, ...options });
    return python.initialize();
  }, options);
  return (code) =>
    page.evaluate(async (code) => (await python.run(code, { timeout: 600_000 })).output, code);
}

/** The name and message of the error with which a run of the page's `python` rejects. */
export function failureIn(page, code, options) {
  const attempt = ([code, options]) =>
    python.run(code, options).then(
      () => "no error",
      (error) => `${error.name}: ${error.message}`,
    );
  return page.evaluate(attempt, [code, options]);
}

/** The code blocks of one language in a page of the manual. */
export function examples(page, language) {
  const manual = readFileSync(join(REPOSITORY, "docs", page), "utf8");
  return [...manual.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms"))].map(
    (m) => m[1],
  );
}

/** Copies files of the repository, and the files in its folders, to Python's working directory. */
export function copyFiles(run, paths) {
  const listed = (path) =>
    statSync(join(REPOSITORY, path)).isFile()
      ? [path]
      : readdirSync(join(REPOSITORY, path))
          .filter((name) => name !== "__pycache__")
          .flatMap((name) => listed(`${path}/${name}`));
  const files = paths
    .flatMap(listed)
    .map((path) => [path, readFileSync(join(REPOSITORY, path), "base64")]);
  return run(`
import base64, pathlib
for path, content in ${JSON.stringify(files)}:
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_bytes(base64.b64decode(content))
`);
}
