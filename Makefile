# Every target installs what it needs. Caches live outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rushlight
PYTHON ?= python3
BIN := $(CACHE)/venv/bin
RUN := PYTHONPATH=$(CURDIR)/python $(BIN)/python
SHARED := $(if $(filter Darwin,$(shell uname)),dylib,so)
LIBRARY := librushlight_native.$(SHARED)
WASM_PROFILE ?= release
PORT ?= 8000
BUILD_SITE := $(RUN) notebook/build_site.py --cache $(CACHE)

export CARGO_TARGET_DIR ?= $(CACHE)/target
export PYO3_PYTHON := $(BIN)/python
export PYO3_BUILD_EXTENSION_MODULE := 1

.PHONY: check-platforms check-neon check-memory
.PHONY: demo test generate lint build dist crates bench bench-gpu tools data adapter mpi
.PHONY: conformance conformance-score conformance-test
.PHONY: js js-test js-lint js-dist js-bench js-tools browser site notebook

demo: build data
	$(RUN) -m rushlight examples/fashion_mnist.py

test: build data adapter mpi lint js-test conformance-test
	CUDA_HOME=$$(echo $(CACHE)/venv/lib/python3*/site-packages/nvidia/cu13) \
		cargo test --release --locked --workspace
	@# The software adapter spends most of these tests optimising shaders that run once.
	GALLIVM_PERF=nopt $(RUN) -m pytest -q -n auto --maxprocesses 4

lint: tools
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy --cache-dir $(CACHE)/mypy

# The native module, placed in the checkout's package.
build: tools
	cargo build --release --locked --workspace --lib
	rm -f python/rushlight/_native.abi3.so
	cp $(CARGO_TARGET_DIR)/release/$(LIBRARY) python/rushlight/_native.abi3.so

# The stubs and the generated pages.
generate: build adapter
	$(RUN) scripts/generate_from_table.py
	$(RUN) scripts/survey_science.py

dist: tools data js-dist
	$(BUILD_SITE) --out dist/site
	rm -f dist/*.whl dist/*.tar.gz
	$(BIN)/maturin build --release --locked --interpreter $(BIN)/python --out dist
	$(BIN)/maturin sdist --out dist

# The Rust crates. Cargo checks that each builds from its archive.
crates:
	rm -rf dist/crates $(CARGO_TARGET_DIR)/package && mkdir -p dist/crates
	cargo package --locked --allow-dirty --workspace \
		$(addprefix --exclude rushlight-,gpu-tests node python wasm wire)
	cp $(CARGO_TARGET_DIR)/package/*.crate dist/crates

check-platforms: tools
	scripts/check-platforms $(CACHE)

check-neon:
	scripts/check-neon $(CACHE)

check-memory: tools
	scripts/check-memory $(CACHE) $(or $(ARGS),tests/oracle tests/binding tests/fuzz tests/sparse \
		tests/low_precision tests/traps -k "not webgpu")

# The notebook, as static files. make site [ARGS="--contents my-notebooks"]
site: js data
	$(BUILD_SITE) --out dist/site $(ARGS)

notebook: site
	$(BIN)/python -m http.server $(PORT) --bind 127.0.0.1 --directory dist/site

# make bench REFERENCE=/a/python/that/has/pytorch [ARGS="--large --device webgpu ..."]
bench: build
	$(RUN) benchmarks/compare.py --reference "$(REFERENCE)" --product "$(BIN)/python -m rushlight" \
		--rounds 5 $(ARGS)

# PyTorch's own test databases: see docs/conformance.md.
DEVICE ?= cpu
TORCH_VERSION := 2.14.1
RECORDER := $(addprefix conformance/,cases.py compare.py databases.py programs.py record.py rules.py)
RECORD := $(CACHE)/conformance/$(TORCH_VERSION)-$(firstword $(shell cat $(RECORDER) | cksum))
replay = GALLIVM_PERF=nopt $(RUN) conformance/replay.py $(RECORD) --device $(1) \
	$(if $(filter cpu,$(1)),,--dtypes float32) --jobs $$(getconf _NPROCESSORS_ONLN)

conformance: build $(RECORD)/index.json
	$(call replay,$(DEVICE)) --hold conformance/scores/$(DEVICE).json $(ARGS)

conformance-score: build $(RECORD)/index.json
	$(call replay,$(DEVICE)) --score conformance/scores/$(DEVICE).json --hardware "$(HARDWARE)"
	$(RUN) conformance/report.py

conformance-test: build adapter $(RECORD)/index.json
	$(call replay,cpu) --hold conformance/scores/cpu.json
	$(call replay,webgpu) --hold conformance/scores/webgpu.json --checks forward --most-cases 1

$(RECORD)/index.json:
	scripts/install-pytorch $(CACHE)/pytorch-$(TORCH_VERSION) $(TORCH_VERSION) $(PYTHON)
	rm -rf $(CACHE)/conformance
	$(CACHE)/pytorch-$(TORCH_VERSION)/bin/python conformance/record.py --out $(RECORD) >/dev/null

# On an NVIDIA card: make bench-gpu REFERENCE=/a/python/that/has/pytorch
bench-gpu: build
	$(RUN) benchmarks/gpu_table.py --reference "$(REFERENCE)" --product "$(BIN)/python -m rushlight"
	$(RUN) benchmarks/gpu_report.py

# The npm package, in js/: both wasm modules, the native one, and the code generated from their tables.
js: build js-tools
	rm -rf js/dist js/native && mkdir js/native
	cp $(CARGO_TARGET_DIR)/release/librushlight_node.$(SHARED) \
		js/native/$$(node -p 'process.platform + "-" + process.arch').node
	scripts/build-wasm $(CACHE) small $(WASM_PROFILE)
	scripts/build-wasm $(CACHE) full $(WASM_PROFILE)
	npm --prefix js run build

js-test: js js-lint adapter browser data
	$(BUILD_SITE) --out $(CACHE)/site
	scripts/fetch-browser-wheels $(BIN)/python $(CACHE)/browser-wheels
	RUSHLIGHT_PYTHON=$(BIN)/python RUSHLIGHT_WHEELS=$(CACHE)/browser-wheels \
		RUSHLIGHT_SITE=$(CACHE)/site npm --prefix js test

js-lint: js
	scripts/cross-cargo $(CACHE) wasm32-unknown-unknown clippy --locked --release \
		--target-dir $(CACHE)/target-wasm --config bindings/wasm/build.toml \
		-p rushlight-wasm --no-deps -- -D warnings
	cargo fmt --manifest-path bindings/wasm/bindgen/Cargo.toml --check
	npm --prefix js run lint

# OTHER_NODE_MODULES names a folder of native modules that were built on other platforms.
js-dist:
	$(MAKE) js WASM_PROFILE=dist
	$(if $(OTHER_NODE_MODULES),cp "$(OTHER_NODE_MODULES)"/*.node js/native)
	cp LICENSE-* js && cp docs/typescript.md js/README.md
	mkdir -p dist && rm -f dist/*.tgz
	cd js && npm pack --silent --pack-destination ../dist

# Against TensorFlow.js and jax-js, which are installed only for this.
js-bench: js-dist browser
	npm --prefix benchmarks/js ci --silent
	node benchmarks/js/compare.js $(ARGS)

js-tools:
	@cmp -s js/package-lock.json js/node_modules/installed.json || { \
		npm --prefix js ci --silent && cp js/package-lock.json js/node_modules/installed.json; }

browser:
	@scripts/install-debian-packages chromium || true

tools:
	@$(BIN)/pip --version >/dev/null 2>&1 || $(PYTHON) -m venv --clear $(CACHE)/venv
	@cmp -s requirements-dev.txt $(CACHE)/venv/requirements.txt || { \
		$(BIN)/pip install -q -r requirements-dev.txt && \
		cp requirements-dev.txt $(CACHE)/venv/requirements.txt; }

# Without Debian's package, the example downloads the data from its publisher.
data:
	@scripts/install-debian-packages dataset-fashion-mnist || true

# A software GPU. Elsewhere the tests use the machine's own adapter, and fail without one.
adapter:
	@scripts/install-debian-packages mesa-vulkan-drivers libvulkan1 || true

# For the tests of several ranks, which also need root or sudo to make network namespaces.
mpi:
	@scripts/install-debian-packages openmpi-bin iproute2 || true
