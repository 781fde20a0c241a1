# The tests, on pull requests and on main. A release calls it too, with the slow tests.
name: Test

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:
    inputs:
      full:
        description: Also run the slow tests
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: dev/tools/pulumi/go.mod
          cache-dependency-path: dev/tools/*/go.sum
      - name: Install Rust, a proxy and a conda client
        run: |
          rustup toolchain install stable --profile minimal --component clippy,rustfmt --target x86_64-unknown-linux-musl
          rustup default stable
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends musl-tools tinyproxy-bin
          echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/iamready
            ~/.cargo/registry
          key: test-${{ hashFiles('Cargo.lock', 'dev/tools/*/go.sum', 'dev/xtask/src/tools.rs') }}
          restore-keys: test-
      - name: Test
        run: .ci/run ${{ inputs.full && '--full' || '' }}

  # The engines' tests need Linux. This keeps the executable building and starting elsewhere.
  portable:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
      - name: Build, install and start
        run: |
          cargo build --locked --workspace
          cargo xtask install --binary "target/debug/iamready$([ "$RUNNER_OS" != Windows ] || echo .exe)"
          iamready --version
