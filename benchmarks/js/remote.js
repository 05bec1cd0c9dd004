// Times `rl.remote` beside plain HTTP on loopback. Each side has its server in another process.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { fileURLToPath } from "node:url";
import * as rl from "../../js/dist/index.js";

async function listen(kind) {
  if (kind === "remote") return (await rl.remote.serve({ default: (_, x) => x }, { port: 0 })).port;
  const server = createServer(async (incoming, response) => {
    response.end(Buffer.concat(await incoming.toArray()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function start(kind) {
  const child = spawn(process.execPath, [fileURLToPath(import.meta.url), kind]);
  process.on("exit", () => child.kill());
  return `http://127.0.0.1:${Number(await once(child.stdout, "data"))}`;
}

/** The milliseconds of each action. They take turns. */
async function medians(rounds, ...actions) {
  const times = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [place, action] of actions.entries()) {
      const begun = performance.now();
      await action();
      times[place].push(performance.now() - begun);
    }
  }
  return times.map((taken) => taken.sort((a, b) => a - b)[rounds >> 1]);
}

if (process.argv[2]) {
  console.log(`${await listen(process.argv[2])}`);
} else {
  const [url, plainUrl] = [await start("remote"), await start("plain")];
  const plain = (body) => async () => {
    const [response] = await once(request(plainUrl, { method: "POST" }).end(body), "response");
    return Buffer.concat(await response.toArray());
  };
  const ours = (tensor) => async () => (await rl.remote.fetch(url, tensor))?.dispose();
  const small = await medians(3000, plain(), ours(null), ours(rl.rand([16])));
  const body = new Uint8Array(1 << 26).fill(1);
  const fetched = async () => (await fetch(plainUrl, { method: "POST", body })).arrayBuffer();
  const large = await medians(11, plain(body), fetched, ours(rl.rand([1 << 24])));
  const shown = (times) => times.map((time) => `${time.toPrecision(3)} ms`).join(", ");
  console.log(`empty over node:http, empty, and 16 floats: ${shown(small)}`);
  console.log(`64 MiB and back, over node:http, fetch and remote: ${shown(large)}`);
  process.exit();
}
