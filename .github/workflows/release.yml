# Builds what a release would ship, and keeps it as the run's artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  # capi/build-small uses unstable options of this cargo.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
          args: --release --locked --manifest-path python/Cargo.toml --out dist
      - name: Run the wheel's command
        run: |
          python -m pip install dist/*.whl
          sgc compile grammars/order.schema.json -t fixtures/tokenizers/byte-level -o order.sgc
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl

  command:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build and run the command
        run: |
          cargo install --locked --path cli --root dist
          dist/bin/sgc compile grammars/order.schema.json -t fixtures/tokenizers/byte-level -o order.sgc
          cp LICENSE-* dist/bin/
          tar -czf "sgc-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C dist/bin .
      - name: Build the C libraries
        if: runner.os == 'Linux'
        run: |
          capi/build libsgc/runtime
          capi/build libsgc/compiler --compiler
          cp LICENSE-* libsgc/
          tar -czf "libsgc-$RUNNER_OS-$RUNNER_ARCH.tar.gz" libsgc
      - uses: actions/upload-artifact@v4
        with:
          name: binaries-${{ matrix.runner }}
          path: "*.tar.gz"

  npm:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: js/test quick
      - run: js/build dist
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: dist/*.tgz
