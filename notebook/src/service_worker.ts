// Serves the site from the browser's cache. JupyterLite's own worker, which carries Python's file
// operations to the page, runs after this one and gets the other requests.

/** The build writes these first: each file's digest by its path, and where other wheels lie. */
declare const FILES: Record<string, string>;
declare const PACKAGES_URL: string;

interface WorkerEvent extends MessageEvent {
  request: Request;
  respondWith(response: Promise<Response>): void;
  waitUntil(work: Promise<unknown>): void;
}

const worker = self as unknown as {
  addEventListener(name: string, listener: (event: WorkerEvent) => void): void;
  importScripts(url: string): void;
  clients: { claim(): Promise<void> };
};

const SITE = new URL(".", location.href);
const CACHE = `rushlight:${SITE.pathname}`;
const PARALLEL_DOWNLOADS = 4;
/** Some hosts do not know these, and browsers insist. */
const TYPES: Record<string, string> = { wasm: "application/wasm", mjs: "text/javascript" };
/** Fetched before this worker can see them. */
const FIRST_FILES = /^((lab\/)?index\.html|static\/rushlight\/(lab|home|cell|shared-\w+)\.js)$/;

function urlOf(path: string): string {
  return new URL(path.split("/").map(encodeURIComponent).join("/").replaceAll("%40", "@"), SITE)
    .href;
}

/** With the digest in its key, a file that an update leaves alone stays stored. */
function keyOf(path: string): string {
  return `${urlOf(path)}?${FILES[path]}`;
}

function pathOf(url: URL): string | undefined {
  if (!url.href.startsWith(SITE.href)) return;
  const path = decodeURIComponent(url.pathname.slice(SITE.pathname.length)).replace(/\/+/g, "/");
  const file = path === "" || path.endsWith("/") ? `${path}index.html` : path;
  return Object.hasOwn(FILES, file) ? file : undefined;
}

async function stored(key: string, url: string, integrity?: string): Promise<Response> {
  const cache = await caches.open(CACHE);
  const found = await cache.match(key);
  if (found) return found;
  const fetched = await fetch(url, { cache: "no-cache", integrity });
  if (!fetched.ok) return fetched;
  // A new response, since one that was redirected cannot answer a navigation.
  const response = new Response(await fetched.blob(), { headers: fetched.headers });
  const type = TYPES[url.slice(url.lastIndexOf(".") + 1)];
  if (type) response.headers.set("content-type", type);
  await cache.put(key, response.clone()).catch(() => {}); // A full disk only costs the offline copy.
  return response;
}

async function storeAll(paths: string[]): Promise<boolean> {
  const cache = await caches.open(CACHE);
  const waiting = [...paths];
  const work = async () => {
    for (let path = waiting.pop(); path; path = waiting.pop())
      await stored(keyOf(path), urlOf(path));
  };
  await Promise.allSettled(Array.from({ length: PARALLEL_DOWNLOADS }, work));
  const keys = new Set((await cache.keys()).map(({ url }) => url));
  return paths.every((path) => keys.has(keyOf(path)));
}

async function dropOldFiles(): Promise<void> {
  const [cache, wanted] = [await caches.open(CACHE), new Set(Object.keys(FILES).map(keyOf))];
  for (const { url } of await cache.keys()) {
    if (!wanted.has(url) && !url.startsWith(PACKAGES_URL)) await cache.delete(url);
  }
}

worker.addEventListener("install", (event) =>
  event.waitUntil(storeAll(Object.keys(FILES).filter((path) => FIRST_FILES.test(path)))),
);
worker.addEventListener("activate", (event) => event.waitUntil(dropOldFiles()));

worker.addEventListener("message", (event) => {
  // A forced reload leaves a page without its worker.
  if (event.data === "claim") event.waitUntil(worker.clients.claim());
  if (event.data === "store") {
    event.waitUntil(storeAll(Object.keys(FILES)).then((all) => event.ports[0].postMessage(all)));
  }
});

worker.addEventListener("fetch", (event) => {
  const { method, url, integrity } = event.request;
  const path = pathOf(new URL(url));
  if (method !== "GET" || !(path || url.startsWith(PACKAGES_URL))) return;
  event.stopImmediatePropagation();
  event.respondWith(path ? stored(keyOf(path), urlOf(path)) : stored(url, url, integrity));
});

worker.importScripts("jupyterlite-service-worker.js");

export {};
