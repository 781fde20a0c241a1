# Publishes a release when a version's tag is pushed. Run by hand, it builds and packages the same
# files, and signs and publishes nothing. docs/releasing.md says what it needs.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  names:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      # The tests show that schema.json agrees with Cargo.toml and dev/xtask/src/names.rs.
      - name: Check that the tag and this repository are the ones that the packages name
        if: github.event_name == 'push'
        run: |
          if [ "v$(jq --raw-output .version schema.json)" != "$GITHUB_REF_NAME" ]; then
            echo "::error::The tag is not the version in Cargo.toml."
            exit 1
          fi
          if [ "$(jq --raw-output .repository schema.json)" != "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" ]; then
            echo "::error::The packages name another repository. Run cargo xtask rename OWNER."
            exit 1
          fi

  test:
    needs: names
    uses: ./.github/workflows/test.yml
    with:
      full: true

  build:
    needs: names
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-amd64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-amd64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: windows-amd64, runner: windows-2025 }
          - { platform: windows-arm64, runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Install musl
        if: runner.os == 'Linux'
        run: |
          rustup target add "$(uname -m)-unknown-linux-musl"
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends musl-tools
      - name: Build, and start what was built
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          cargo xtask dist binary
          test "$("dist/bin/iamready-$PLATFORM" --version)" = "iamready $(jq --join-output .version schema.json)"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: bin-${{ matrix.platform }}
          path: dist/bin
          if-no-files-found: error

  sdks:
    needs: names
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-go@44694675825211faa026b3c33043df3e48a5fa00 # v6.0.0
        with:
          go-version-file: dev/tools/pulumi/go.mod
          cache: false
      - name: Install Rust and a conda client
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - run: cargo xtask dist sdks
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: sdks
          path: dist/sdks
          if-no-files-found: error

  # The notices are generated here, so that no other tool runs in the job that holds the key.
  package:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Install Rust, and musl for its licence notice
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends musl
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: bin-*
          path: dist/bin
          merge-multiple: true
      - name: Package without signing
        run: |
          cargo xtask dist notices
          test -s dist/notices/NOTICES-musl.txt
          cargo xtask dist --notices dist/notices --binary dist/bin/*
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: notices
          path: dist/notices
          if-no-files-found: error
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: unsigned-release
          path: dist/v*
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [test, package, sdks]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: release
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Build the packager, before any step holds the key
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo build --locked --package xtask
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: bin-*
          path: dist/bin
          merge-multiple: true
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: sdks
          path: dist/sdks
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: notices
          path: dist/notices
      - name: Package and sign
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          : "${GPG_PRIVATE_KEY:?set this secret in the release environment}"
          GNUPGHOME="$(mktemp -d)"
          export GNUPGHOME
          trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT
          printf '%s\n' "$GPG_PASSPHRASE" > "$GNUPGHOME/passphrase"
          printf '%s\n' "$GPG_PRIVATE_KEY" | gpg --batch --import
          key="$(gpg --with-colons --list-secret-keys | awk -F: '$1 == "fpr" && !seen++ { print $10 }')"
          target/debug/xtask dist --key "$key" --passphrase-file "$GNUPGHOME/passphrase" \
            --notices dist/notices --binary dist/bin/*
          cp dist/sdks/* "dist/$GITHUB_REF_NAME"
          tar -czf "dist/$GITHUB_REF_NAME/iamready-$GITHUB_REF_NAME-site.tar.gz" -C dist site
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-path: dist/${{ github.ref_name }}/*
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          gh release create "$GITHUB_REF_NAME" "dist/$GITHUB_REF_NAME"/* --verify-tag \
            --prerelease="$PRERELEASE" --title "$GITHUB_REF_NAME" \
            --notes "See [the changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md)."
      - name: Tag the Go SDK
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          .github/tag-go-sdk.sh "dist/sdks/pulumi-iamready-go-$GITHUB_REF_NAME.tar.gz" \
            "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
