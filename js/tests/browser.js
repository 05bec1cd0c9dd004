// Headless Chromium, and a server of files for it.

import { createReadStream, existsSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, extname, join, normalize } from "node:path";
import { chromium } from "playwright-core";

const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

const QUIET = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Serves a folder, and an empty page at `/blank`. `sent` lists the files sent, `requested` each once. */
export async function serve(root, headers = {}) {
  const [requested, sent] = [new Set(), []];
  const server = createServer((request, response) => {
    const path = normalize(decodeURIComponent(new URL(request.url, "http://localhost").pathname));
    const file = join(root, path.endsWith("/") ? `${path}index.html` : path);
    if (path === "/blank") {
      response
        .writeHead(200, { "content-type": TYPES[".html"], ...headers })
        .end("<!doctype html>");
    } else if (existsSync(file) && statSync(file).isFile()) {
      requested.add(file);
      sent.push(file);
      response.writeHead(200, {
        "content-type": TYPES[extname(file)] ?? "application/octet-stream",
        ...headers,
      });
      createReadStream(file).pipe(response);
    } else {
      response.writeHead(404).end();
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requested, sent, close };
}

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const places = process.env.PATH.split(delimiter).flatMap((folder) =>
    names.map((name) => join(folder, name)),
  );
  const found = process.env.CHROMIUM ?? places.find(existsSync);
  if (!found) throw new Error("Chromium was not found: install it, or set CHROMIUM to its path");
  return found;
}

/** With `webgpu`, pages get an adapter, in software if there is no other. */
export function launch({ webgpu = true, args = [] } = {}) {
  const flags = [...QUIET, ...(webgpu ? ["--enable-unsafe-webgpu"] : []), ...args];
  return chromium.launch({ executablePath: findChromium(), args: flags });
}

/** Calls `action` with a new page at `url`, and fails if the page throws meanwhile. */
export async function withPage(browser, url, action) {
  const page = await browser.newPage();
  try {
    const thrown = new Promise((_, reject) => {
      page.on("pageerror", reject).on("crash", () => reject(new Error("the page crashed")));
    });
    return await Promise.race([thrown, page.goto(url).then(() => action(page))]);
  } finally {
    await page.close();
  }
}
