// `<rushlight-cell>` and `Runtime` for any page, with cells that use this site's Pyodide.

import { configureCells } from "../../js/src/cell/index.js";

export * from "../../js/src/cell/index.js";
export * from "../../js/src/python/index.js";

configureCells({ pyodideIndexURL: new URL("../../pyodide/", import.meta.url).href });
