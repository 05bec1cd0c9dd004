// PyTorch in a React page, in two ways: a `Runtime` behind a hook, and a cell that visitors edit.
// After `make js` in the repository: `npm install --install-links && npm start`.

import { StrictMode, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { configureCells } from "rushlight/cell";
import { Runtime } from "rushlight/python";

// npm's Pyodide has no NumPy, and these programs need none.
const OPTIONS = { pyodideIndexURL: "pyodide/", preloadPackages: [], initTimeout: 120_000 };
configureCells(OPTIONS);

const SOFTMAX = `
import torch
print(*(f"{share:.1%}" for share in torch.tensor(scores).softmax(0).tolist()))`;

/** A `Runtime` that lives as long as the component. Effects do not run on a server. */
function usePython() {
  const [python, setPython] = useState();
  useEffect(() => {
    const runtime = new Runtime(OPTIONS);
    setPython(runtime);
    return () => void runtime.destroy();
  }, []);
  return python;
}

function Softmax() {
  const python = usePython();
  const [text, setText] = useState("1 2 3");
  const [shown, setShown] = useState("Starting Python…");
  useEffect(() => {
    let isCurrent = true;
    // Passed as a value, so that nothing typed becomes code.
    const scores = Float32Array.from(text.trim().split(/\s+/), Number);
    python
      ?.run(SOFTMAX, { globals: { scores }, timeout: 20_000 })
      .then(({ output }) => output, String)
      .then((answer) => isCurrent && setShown(answer));
    return () => {
      isCurrent = false;
    };
  }, [python, text]);
  return (
    <label>
      The softmax of
      <input value={text} onChange={(event) => setText(event.target.value)} />
      <output>{shown}</output>
    </label>
  );
}

createRoot(document.getElementById("root")).render(
  <StrictMode>
    <h1>Rushlight in React</h1>
    <Softmax />
    <rushlight-cell code={"import torch\ntorch.eye(3).cumsum(0)"} timeout="20000" />
  </StrictMode>,
);
