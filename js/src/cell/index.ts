// `rushlight/cell`: defines `<rushlight-cell>`, an editor, a run button and the program's output.

import { RushlightCell } from "./element.js";

export { configureCells } from "./runtimes.js";
export { RushlightCell };

declare global {
  interface HTMLElementTagNameMap {
    "rushlight-cell": RushlightCell;
  }
}

// A server that renders the page has no custom elements.
if (typeof customElements !== "undefined" && !customElements.get("rushlight-cell")) {
  customElements.define("rushlight-cell", RushlightCell);
}
