// The front page: its cell, and working offline once that has run.

import { startServiceWorker, storeWholeSite } from "./offline.js";
import "./cell.js";

document.addEventListener("rushlight-result", storeWholeSite, { once: true });
await startServiceWorker();
