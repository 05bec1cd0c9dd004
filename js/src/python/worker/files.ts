// Lists and writes Pyodide's files, and tells which of a folder's have changed.

import type { FileChanges } from "../messages.js";
import type { FileSystem } from "../pyodide.js";

type Status = ReturnType<FileSystem["lstat"]>;

/** Each file under `root`, by its path from there. */
export function listFiles(files: FileSystem, root: string): Map<string, Status> {
  const found = new Map<string, Status>();
  const folders = [""];
  for (const folder of folders) {
    for (const name of files.readdir(`${root}/${folder}`)) {
      if (name === "." || name === ".." || (!root && !folder && name === "proc")) continue;
      const status = files.lstat(`${root}/${folder}${name}`);
      if (files.isDir(status.mode)) folders.push(`${folder}${name}/`);
      else if (files.isFile(status.mode)) found.set(folder + name, status);
    }
  }
  return found;
}

export function writeFiles(
  files: FileSystem,
  root: string,
  contents: Iterable<[string, string | ArrayBuffer]>,
): void {
  for (const [path, content] of contents) {
    const whole = `${root}/${path}`;
    files.mkdirTree(whole.slice(0, whole.lastIndexOf("/")));
    files.writeFile(whole, typeof content === "string" ? content : new Uint8Array(content));
  }
}

/** Gives a function that tells what has changed under `root` since it was last called. */
export function watchFiles(files: FileSystem, root: string): () => FileChanges | undefined {
  let [known, knownAt] = [listFiles(files, root), Date.now()];
  return () => {
    const now = listFiles(files, root);
    const changes: FileChanges = new Map();
    for (const path of known.keys()) if (!now.has(path)) changes.set(path, undefined);
    for (const [path, { size, mtime }] of now) {
      const old = known.get(path);
      // A write in the millisecond of the last look may have left the time as it was.
      const isSame = old?.size === size && +old.mtime === +mtime && +mtime < knownAt;
      if (!isSame) changes.set(path, files.readFile(`${root}/${path}`).buffer);
    }
    [known, knownAt] = [now, Date.now()];
    return changes.size > 0 ? changes : undefined;
  };
}
