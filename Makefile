# Every target installs what it needs. Caches live outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rushlight
PYTHON ?= python3
BIN := $(CACHE)/venv/bin
RUN := PYTHONPATH=$(CURDIR)/python $(BIN)/python
LIBRARY := librushlight_native.$(if $(filter Darwin,$(shell uname)),dylib,so)

export CARGO_TARGET_DIR ?= $(CACHE)/target
export PYO3_PYTHON := $(BIN)/python
export PYO3_BUILD_EXTENSION_MODULE := 1

.PHONY: demo test generate lint wasm-check build dist bench tools data adapter

demo: build data
	$(RUN) -m rushlight examples/fashion_mnist.py

test: build data adapter lint wasm-check
	cargo test --release --locked --workspace
	$(RUN) -m pytest -q -n auto --maxprocesses 4

lint: tools
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy --cache-dir $(CACHE)/mypy

wasm-check:
	scripts/wasm-cargo $(CACHE) check --locked --target wasm32-unknown-unknown -p rushlight

# The native module, placed in the checkout's package.
build: tools
	cargo build --release --locked --workspace --lib
	rm -f python/rushlight/_native.abi3.so
	cp $(CARGO_TARGET_DIR)/release/$(LIBRARY) python/rushlight/_native.abi3.so

# The stubs and the reference page, from the op table.
generate: build
	$(RUN) scripts/generate_from_table.py

dist: tools
	rm -f dist/*.whl
	$(BIN)/maturin build --release --locked --interpreter $(BIN)/python --out dist

# make bench REFERENCE=/a/python/that/has/pytorch [ARGS="--large --device webgpu ..."]
bench: build
	$(RUN) benchmarks/compare.py --reference "$(REFERENCE)" --product "$(BIN)/python -m rushlight" \
		--rounds 5 $(ARGS)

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
