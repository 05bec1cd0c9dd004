// A cell's parts and their look. Its colours come from the page's text, so it suits any theme.

import type { Picture } from "../python/index.js";

const STYLE = `
:host { display: block; margin: 1em 0; border: 1px solid var(--line); border-radius: 8px;
  overflow: hidden; text-align: left; --line: color-mix(in srgb, currentColor 20%, transparent); }
:host([hidden]), .output:empty { display: none; }
textarea, pre { font: 13.5px/1.5 ui-monospace, Menlo, Consolas, monospace; tab-size: 4; }
textarea { display: block; box-sizing: border-box; width: 100%; margin: 0; padding: 12px; border: 0;
  color: inherit; background: color-mix(in srgb, currentColor 5%, transparent); resize: none;
  white-space: pre; overflow: auto hidden; outline-offset: -2px; border-radius: 7px 7px 0 0; }
.bar { display: flex; align-items: center; gap: 12px; padding: 8px 12px;
  border-top: 1px solid var(--line); font: 13px system-ui, sans-serif; }
button { min-width: 64px; padding: 7px 12px; border: 0; border-radius: 6px; font: inherit;
  font-weight: 600; color: white; background: var(--rushlight-accent, #b45309); cursor: pointer; }
button[aria-disabled=true] { opacity: 0.5; cursor: progress; }
.status { opacity: 0.75; }
.output { max-height: 36em; padding: 12px; border-top: 1px solid var(--line); overflow: auto; }
pre { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.stderr { opacity: 0.75; }
.error { color: color-mix(in srgb, currentColor 30%, #e5333b); }
img { display: block; max-width: 100%; margin: 4px 0; }`;

/** More would make each layout slow. The result of `run` has it all. */
const MAX_SHOWN = 50_000;
const MAX_BLOCKS = 2000;

function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, name: string) {
  const element = document.createElement(tag);
  element.className = name;
  element.setAttribute("part", name);
  return element;
}

/** A carriage return starts its line again, as progress bars expect. */
function afterLastReturn(line: string): string {
  return line.slice(line.slice(0, -1).lastIndexOf("\r") + 1);
}

export class View {
  readonly editor = make("textarea", "editor");
  readonly button = make("button", "button");
  readonly status = make("span", "status");
  readonly #output = make("div", "output");
  readonly #pictures = new Map<string, HTMLImageElement>();
  #shown = 0;

  constructor(root: ShadowRoot) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];
    Object.assign(this.editor, {
      spellcheck: false,
      autocapitalize: "off",
      ariaLabel: "Python code",
    });
    this.editor.setAttribute("autocorrect", "off");
    this.editor.addEventListener("input", () => this.fitEditor());
    Object.assign(this.button, { type: "button", textContent: "Run", title: "Shift+Enter" });
    this.status.role = "status";
    const bar = make("div", "bar");
    bar.append(this.button, this.status);
    root.append(this.editor, bar, this.#output);
  }

  fitEditor(): void {
    this.editor.rows = this.editor.value.split("\n").length;
  }

  clear(): void {
    this.#output.replaceChildren();
    this.#pictures.clear();
    this.#shown = 0;
  }

  print(kind: "stdout" | "stderr" | "error", text: string): void {
    const output = this.#output;
    let block = output.lastElementChild;
    if (block?.className !== kind) block = output.appendChild(make("pre", kind));
    const joined = block.textContent + text;
    const whole = joined.includes("\r")
      ? joined.split("\n").map(afterLastReturn).join("\n")
      : joined;
    this.#shown += whole.length - block.textContent.length;
    block.textContent = whole;
    this.#dropOldest();
  }

  draw({ id, url, text }: Picture): void {
    const image = this.#pictures.get(id) ?? this.#output.appendChild(make("img", "picture"));
    this.#pictures.set(id, Object.assign(image, { src: url, alt: text }));
  }

  showEnd(): void {
    this.#output.scrollTop = this.#output.scrollHeight;
  }

  #dropOldest(): void {
    while (this.#shown > MAX_SHOWN || this.#output.childElementCount > MAX_BLOCKS) {
      const oldest = this.#output.querySelector("pre");
      if (!oldest) return;
      const [text, excess] = [oldest.textContent, this.#shown - MAX_SHOWN];
      const rest = excess > 0 && excess + 1 < text.length ? `…${text.slice(excess + 1)}` : "";
      this.#shown -= text.length - rest.length;
      if (rest) oldest.textContent = rest;
      else oldest.remove();
    }
  }
}
