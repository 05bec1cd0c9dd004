// Runs Python's own tests under Pyodide. BROWSER_PYTHON_TESTS=all runs every workload and trap.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launch } from "./browser.js";
import { copyFiles, openPage, servePythonSite, startPython } from "./python_site.js";

const IS_WHOLE = process.env.BROWSER_PYTHON_TESTS === "all";
const QUICK_SHARE = [
  "(test_workload and (cpu or mlp or pinn))",
  "(test_trap and cpu)",
  "(test_trap and (view or nan or index or int64 or float64 or nonzero or read))",
].join(" or ");

/** Tests of the binding that cannot hold here; docs/browser-python.md has the reasons. */
const NATIVE_ONLY = [
  "thread",
  // Objects are released at the next call; browser_binding.py tests that.
  "test_function_context_is_freed_with_its_graph",
  "test_a_long_chain_of_functions_is_freed_without_recursion",
  "test_owner_lives_exactly_as_long_as_the_tensor",
  "test_a_dropped_graph_frees_its_arguments_without_the_collector",
  "test_a_hook_that_holds_its_own_leaf_is_collected",
  "test_a_capsule_is_consumed_once", // It is of bfloat16.
  "test_an_impossible_allocation", // Its size is beyond 32 bits.
  "(test_mistakes_raise_pytorchs_class and TypeError6)", // Python allows `object.__new__(Tensor)`.
  "test_stubs_and_reference_are_fresh",
];

let site, browser, run;

before(async () => {
  [site, browser] = [await servePythonSite(), await launch()];
  run = await startPython(await openPage(browser, site), {
    preloadPackages: site.packages,
    maxMemoryMB: 4096,
  });
  await copyFiles(run, ["tests", "benchmarks/workloads.py"]);
});

after(() => Promise.all([browser.close(), site.close()]));

async function pytest(context, paths, choice = "", gpu = "webgpu") {
  const options = ["-q", "-pno:cacheprovider", "--capture=sys", "--assert=plain", "--tb=short"];
  const words = JSON.stringify([...options, "--durations=8", "-k", choice, ...paths]);
  const output = await run(`import pytest, rushlight
rushlight.install("${gpu}")
print("status", int(pytest.main(${words})))`);
  assert.match(output, /status 0\n$/, output);
  context.diagnostic(output.split("\n").slice(-11, -2).join("\n"));
}

test("the workloads and the traps give PyTorch's values", (context) =>
  pytest(context, ["tests/browser_python/browser_programs.py"], IS_WHOLE ? "" : QUICK_SHARE));

test("the native binding's tests pass", (context) =>
  pytest(
    context,
    [
      "tests/binding",
      "--ignore=tests/binding/test_launcher.py",
      "--ignore=tests/binding/test_process_life.py",
      "tests/printing",
      "tests/libraries/test_subclasses.py",
      "tests/libraries/test_recomputation.py",
    ],
    `not (${NATIVE_ONLY.join(" or ")})`,
    "none", // They expect the GPU under its own name.
  ));

test("waiting, lifetimes and shared memory work", (context) =>
  pytest(context, ["tests/browser_python/browser_binding.py"]));
