// Keeps Python's working directory in the page's IndexedDB, for `allowFileSystem`.

import type { FileChanges, Files } from "./messages.js";

/** A stored format: one `ArrayBuffer` for each relative path. */
const [DATABASE, STORE] = ["rushlight-files", "files"];
const MAX_FILES = 10_000;

async function transact<T>(
  mode: IDBTransactionMode,
  action: (store: IDBObjectStore) => () => T,
): Promise<T> {
  const opening = indexedDB.open(DATABASE, 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await new Promise<IDBDatabase>((resolve, reject) => {
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  try {
    return await new Promise((resolve, reject) => {
      const transaction = database.transaction(STORE, mode);
      const result = action(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(result());
      transaction.onabort = () => reject(transaction.error);
    });
  } finally {
    database.close();
  }
}

export class SavedFiles {
  #sizes = new Map<string, number>();

  constructor(private readonly maxBytes: number) {}

  async read(): Promise<Files> {
    const files: Files = await transact("readonly", (store) => {
      const [paths, contents] = [store.getAllKeys(), store.getAll()];
      return () => new Map(paths.result.map((path, at) => [String(path), contents.result[at]]));
    });
    this.#sizes = new Map([...files].map(([path, content]) => [path, content.byteLength]));
    return files;
  }

  async apply(changes: FileChanges): Promise<void> {
    const sizes = new Map(this.#sizes);
    for (const [path, content] of changes) {
      if (typeof path !== "string" || path.length > 4096) throw new Error("a path is too long");
      if (content instanceof ArrayBuffer) sizes.set(path, content.byteLength);
      else sizes.delete(path);
    }
    const total = [...sizes.values()].reduce((sum, size) => sum + size, 0);
    if (total > this.maxBytes) throw new Error("they are larger than maxMemoryMB");
    if (sizes.size > MAX_FILES) throw new Error(`there are more than ${MAX_FILES}`);
    await transact("readwrite", (store) => {
      for (const [path, content] of changes) {
        if (content instanceof ArrayBuffer) store.put(content, path);
        else store.delete(path);
      }
      return () => {};
    });
    this.#sizes = sizes;
  }
}
