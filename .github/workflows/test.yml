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

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-go@44694675825211faa026b3c33043df3e48a5fa00 # v6.0.0
        with:
          go-version-file: dev/tools/pulumi/go.mod
          cache-dependency-path: dev/tools/*/go.sum
      - name: Install Rust, musl and a conda client
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --target x86_64-unknown-linux-musl
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends musl-tools
          echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: |
            ~/.cache/iamready
            ~/.cargo/registry
          key: test-${{ hashFiles('Cargo.lock', 'dev/tools/*/go.sum', 'dev/xtask/src/tools.rs') }}
          restore-keys: test-
      - name: Test
        run: .ci/run ${{ inputs.full && '--full' || '' }}

  # The oldest Rust that Cargo.toml and the README claim.
  oldest-rust:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Build, start and run the unit tests
        run: |
          RUSTUP_TOOLCHAIN="$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)"
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo build --locked --workspace --all-targets
          target/debug/iamready --version
          cargo test --locked --workspace --lib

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
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Build, install and start
        run: |
          cargo build --locked --workspace
          cargo xtask install --binary "target/debug/iamready$([ "$RUNNER_OS" != Windows ] || echo .exe)"
          iamready --version
