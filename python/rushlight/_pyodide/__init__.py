"""The native module under Pyodide, where the engine is a WebAssembly module of its own.

`wgpu` has no WebGPU under Emscripten, so the engine cannot be loaded as an extension. Calls go
through JavaScript instead, in the format of `bindings/wire`; `js/src/python` is the host.
"""
