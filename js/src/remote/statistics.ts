// What a request cost this process, in the form of the Python profiler's summary.

import { bind } from "../engine/call.js";
import { backend } from "../runtime.js";
import { builtin } from "../wire/host.js";

type Triple = [number, number, number];
type Launch = [routine: string | null, unknown, device: string, unknown, unknown, Triple, Triple];

const setRecording = bind("native", "set_recording");
const takeRecords = bind<[unknown, Launch[]]>("native", "take_records", "now");
const flush = bind("native", "flush", "now");
const memory = bind<Triple>("native", "memory");
let measuring = 0;

/**
 * Runs `action`, and gives its result and its figures as JSON. Kernels are listed by kind; those of
 * requests that overlap go to the one that ends first. wasm has no clock, so it lists none.
 */
export async function measured(action: () => unknown): Promise<[unknown, string]> {
  const [records, start] = [backend() === "native", Date.now() / 1000];
  if (records && measuring++ === 0) setRecording(true);
  try {
    const result = await action();
    flush();
    const byOp: Record<string, { count: number; seconds: number; bytes: number; flops: number }> =
      {};
    const devices = new Set<string>();
    for (const [routine, , device, , , times, [bytes, flops]] of records ? takeRecords()[1] : []) {
      const name = routine ?? "fused";
      byOp[name] ??= { count: 0, seconds: 0, bytes: 0, flops: 0 };
      byOp[name].count++;
      byOp[name].seconds += times[1];
      byOp[name].bytes += bytes;
      byOp[name].flops += flops;
      devices.add(device);
    }
    const summary = {
      host: builtin("node:os")?.hostname(),
      pid: process.pid,
      devices: [...devices],
      start,
      end: Date.now() / 1000,
      bytes_in_use: [...devices].reduce((sum, device) => sum + memory(device)[0], 0),
      by_op: byOp,
      by_stack: {},
      remotes: {},
    };
    return [result, JSON.stringify(summary)];
  } finally {
    if (records && --measuring === 0) setRecording(false);
  }
}
