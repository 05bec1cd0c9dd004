# Builds the packages for each platform, and trains a model from each wheel. It publishes nothing.
name: packages

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, node: linux-x64, library: librushlight_node.so }
          - { runner: ubuntu-22.04-arm, node: linux-arm64, library: librushlight_node.so }
          - { runner: macos-14, node: darwin-arm64, library: librushlight_node.dylib }
          - { runner: windows-2022, node: win32-x64, library: rushlight_node.dll }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build the module for Node
        run: |
          cargo build --release --locked -p rushlight-node --target-dir target/node
          mkdir native
          cp "target/node/release/${{ matrix.library }}" "native/${{ matrix.node }}.node"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
          rust-toolchain: "1.95"
      - name: Train from the wheel
        run: |
          python -m pip install dist/*.whl
          python -m rushlight info
          python -m rushlight examples/spirals.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.node }}
          path: dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: node-${{ matrix.node }}
          path: native/*.node

  portable:
    needs: native
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          pattern: node-*
          merge-multiple: true
          path: ${{ runner.temp }}/native
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: make dist crates OTHER_NODE_MODULES="$RUNNER_TEMP/native"
      - uses: actions/upload-artifact@v4
        with:
          name: portable
          path: |
            dist/*.tar.gz
            dist/*.tgz
            dist/crates
            dist/site
