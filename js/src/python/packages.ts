// Finds and downloads the wheels of a package and of all that it needs.

import { absolute, download } from "./downloads.js";
import type { Load } from "./messages.js";

interface Locked {
  file_name: string;
  sha256: string;
  depends: string[];
}

/** A project in PyPI's JSON API. */
interface Project {
  info: { requires_dist: string[] | null };
  urls: { url: string; digests: { sha256: string } }[];
}

interface Wheel {
  /** What Pyodide's `loadPackage` takes. */
  name: string;
  url: string;
  sha256?: string;
  depends: string[];
}

const NAME = /^[a-z\d]([\w.-]*[a-z\d])?/i;

export class Packages {
  readonly #lock: Record<string, Locked>;
  readonly #loaded = new Set<string>();

  constructor(
    lockFile: ArrayBuffer,
    private readonly indexURL: string,
    private readonly signal: AbortSignal,
  ) {
    this.#lock = JSON.parse(new TextDecoder().decode(lockFile)).packages;
  }

  /** Gives `install` what `name` needs and Python does not have yet. */
  async load(
    name: string,
    registry: string,
    install: (load: Load) => Promise<void>,
  ): Promise<void> {
    const wanted = new Set([canonical(name)]);
    const wheels: Wheel[] = [];
    // A set's iterator also visits what is added meanwhile.
    for (const next of wanted) {
      if (this.#loaded.has(next) || next === "torch" || next === "rushlight") continue;
      const wheel = await this.#find(next, registry);
      wheels.push(wheel);
      for (const needed of wheel.depends) wanted.add(canonical(needed));
    }
    if (wheels.length === 0) return;
    const contents = await Promise.all(
      wheels.map(
        async ({ url, sha256 }) => [url, await download(url, this.signal, sha256)] as const,
      ),
    );
    const packages = wheels.map((wheel) => wheel.name);
    await install({ kind: "load", packages, wheels: new Map(contents) });
    for (const done of wanted) this.#loaded.add(done);
  }

  async #find(name: string, registry: string): Promise<Wheel> {
    if (name.endsWith(".whl")) return { name, url: name, depends: [] };
    if (Object.hasOwn(this.#lock, name)) {
      const { file_name, sha256, depends } = this.#lock[name];
      return { name, url: new URL(file_name, this.indexURL).href, sha256, depends };
    }
    if (!registry) throw new Error(`${name} is not in Pyodide's lock file`);
    const page = `${registry}${name}/json`;
    const project: Project = JSON.parse(
      new TextDecoder().decode(await download(page, this.signal)),
    );
    const file = project.urls.find(({ url }) => /py3-none-any\.whl$/.test(url));
    if (!file) throw new Error(`${name} is not in Pyodide's lock file, and is not pure Python`);
    const url = new URL(file.url, page).href;
    // A requirement with a marker is for an extra, another platform or an old Python.
    const depends = (project.info.requires_dist ?? [])
      .filter((requirement) => !requirement.includes(";"))
      .map((requirement) => NAME.exec(requirement)?.[0] ?? requirement);
    return { name: url, url, sha256: file.digests.sha256, depends };
  }
}

function canonical(name: string): string {
  if (name.endsWith(".whl")) return absolute(name);
  if (NAME.exec(name)?.[0] !== name) {
    throw new Error(`"${name}" is neither a package's name nor the URL of a wheel`);
  }
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}
