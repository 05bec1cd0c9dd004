// Plays a native library through Bun's FFI, which reads and writes DLPack's structures as C lays them out.

import { CFunction, JSCallback, ptr, read, toArrayBuffer } from "bun:ffi";
import assert from "node:assert/strict";
import * as rl from "../dist/index.js";

const AT = {
  data: 0,
  device: 8,
  rank: 16,
  code: 20,
  bits: 21,
  lanes: 22,
  shape: 24,
  strides: 32,
  deleter: 56,
};

const lent = rl.arange(6, { dtype: "int16" }).reshape(2, 3).T;
const managed = Number(rl.toDlpack(lent).release());
const sizesAt = (field) => [0, 8].map((offset) => read.i64(read.ptr(managed, field), offset));
assert.deepEqual([read.i32(managed, AT.device), read.i32(managed, AT.rank)], [1, 2]);
assert.deepEqual([read.u8(managed, AT.code), read.u8(managed, AT.bits)], [0, 16]);
assert.deepEqual([...sizesAt(AT.shape), ...sizesAt(AT.strides)], [3n, 2n, 1n, 3n]);
new Int16Array(toArrayBuffer(read.ptr(managed, AT.data), 0, 12))[1] = -1;
assert.deepEqual(await lent.index(1).tolist(), [-1, 4]);
CFunction({ ptr: read.ptr(managed, AT.deleter), args: ["ptr"] })(managed);

let deletions = 0;
const deleter = new JSCallback(() => void deletions++, { args: ["ptr"] });
const [values, shape, foreign] = [
  Float64Array.of(1, 2, 3),
  BigInt64Array.of(3n),
  new ArrayBuffer(64),
];
const fields = new DataView(foreign);
for (const [field, address] of [
  [AT.data, ptr(values)],
  [AT.shape, ptr(shape)],
  [AT.deleter, deleter.ptr],
]) {
  fields.setBigUint64(field, BigInt(address), true);
}
for (const [field, value] of [
  [AT.device, 1],
  [AT.rank, 1],
  [AT.code, 2],
  [AT.bits, 64],
  [AT.lanes, 1],
]) {
  fields.setUint8(field, value);
}
const borrowed = rl.fromDlpack(rl.DlpackCapsule.fromAddress(ptr(foreign)));
borrowed.mul_(2);
assert.deepEqual([...values, deletions], [2, 4, 6, 0]);
rl.dispose(borrowed);
assert.equal(deletions, 1);
