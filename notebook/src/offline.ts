// The page's side of working offline.

const SITE = new URL("../..", import.meta.url);
/** As JupyterLite spells it, so that both register the same worker. */
const WORKER = new URL("service-worker.js?enableCache=false", SITE).href;
const PATIENCE_MS = 5000;

/** Waits until the service worker sees this page's requests, so that nothing is fetched twice. */
export async function startServiceWorker(): Promise<void> {
  const { serviceWorker } = navigator;
  if (!serviceWorker) return;
  const isControlled = new Promise((resolve) => {
    if (serviceWorker.controller) resolve(null);
    serviceWorker.addEventListener("controllerchange", resolve);
    setTimeout(resolve, PATIENCE_MS);
    serviceWorker.register(WORKER).then(({ active }) => active?.postMessage("claim"), resolve);
  });
  await isControlled;
}

/** JupyterLite unregisters every service worker of the origin unless it finds this note. */
export function noteVersion(version: string): void {
  try {
    localStorage.setItem(`${WORKER}-version`, version);
  } catch {
    // Without storage there is no service worker either.
  }
}

/** Fetches the rest of the site. Gives whether all of it is now stored. */
export function storeWholeSite(): Promise<boolean> {
  const worker = navigator.serviceWorker?.controller;
  if (!worker) return Promise.resolve(false);
  const { port1, port2 } = new MessageChannel();
  worker.postMessage("store", [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
  });
}
