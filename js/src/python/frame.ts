// The sandbox: a frame without an origin, whose content security policy its worker inherits.

/**
 * The frame's only script. It starts the worker and passes on its messages, within a rate that the
 * page can bear. It is text, so that no bundler rewrites it.
 *
 * The worker comes from a `data:` URL because one from a `blob:` URL would not be a secure context
 * here, and so would have no WebGPU.
 */
const RELAY = `
onmessage = ({ source, data, ports: [page, bell] }) => {
  if (source !== parent) return;
  onmessage = null;
  const boot = "onmessage = async ({ data, ports }) => (await import(URL.createObjectURL(" +
    "new Blob([data], { type: 'text/javascript' })))).serve(ports[0])";
  const worker = new Worker("data:text/javascript," + encodeURIComponent(boot), { type: "module" });
  const fail = (reason, limit) => {
    worker.onmessage = null;
    worker.terminate();
    page.postMessage({ kind: "failure", reason, limit });
  };
  let [credit, then] = [5000, performance.now()];
  worker.onmessage = ({ data }) => {
    const now = performance.now();
    [credit, then] = [Math.min(5000, credit + now - then) - 1, now];
    if (credit < 0) fail("the program sent more than 1000 messages a second", "output");
    else page.postMessage(data);
  };
  worker.onerror = (event) => event.message || fail("Python's worker could not be loaded");
  page.onmessage = ({ data }) => (data === "ping" ? page.postMessage("pong") : worker.postMessage(data));
  worker.postMessage(data, [bell]);
  page.postMessage("pong");
};`;

function policy(allowNetwork: boolean): string {
  const network = allowNetwork ? " http: https: ws: wss:" : "";
  return [
    "default-src 'none'",
    `script-src 'unsafe-inline' 'unsafe-eval' blob: data:${network}`,
    "worker-src blob: data:",
    `connect-src blob: data:${network}`,
  ].join("; ");
}

/** Adds a frame whose worker runs the module `source`. Removing the frame ends all that is in it. */
export function openFrame(
  source: string,
  allowNetwork: boolean,
  ports: MessagePort[],
): HTMLIFrameElement {
  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", "allow-scripts");
  frame.title = "Python";
  frame.style.display = "none";
  frame.srcdoc = `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="${policy(allowNetwork)}">
<script>${RELAY}</script>`;
  frame.addEventListener("load", () => frame.contentWindow?.postMessage(source, "*", ports), {
    once: true,
  });
  // Outside the body, which frameworks replace.
  document.documentElement.append(frame);
  return frame;
}
