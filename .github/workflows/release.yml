# Publishes a release when a version's tag is pushed. docs/releasing.md says what it needs.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  names:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The tests show that schema.json agrees with Cargo.toml and dev/xtask/src/names.rs.
      - name: Check that the tag and this repository are the ones that the packages name
        run: |
          if [ "v$(jq --raw-output .version schema.json)" != "$GITHUB_REF_NAME" ]; then
            echo "::error::The tag is not the version in Cargo.toml."
            exit 1
          fi
          if [ "$(jq --raw-output .repository schema.json)" != "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" ]; then
            echo "::error::Set REPOSITORY in dev/xtask/src/names.rs to this repository, and run cargo xtask codegen."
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
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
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
          test "$("dist/bin/iamready-$PLATFORM" --version)" = "iamready ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: bin-${{ matrix.platform }}
          path: dist/bin
          if-no-files-found: error

  sdks:
    needs: names
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: dev/tools/pulumi/go.mod
          cache: false
      - name: Install Rust and a conda client
        run: |
          rustup toolchain install stable --profile minimal
          rustup default stable
          echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - run: cargo xtask dist sdks
      - uses: actions/upload-artifact@v4
        with:
          name: sdks
          path: dist/sdks
          if-no-files-found: error

  publish:
    needs: [test, build, sdks]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: release
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the packager, before any step holds the key
        run: |
          rustup toolchain install stable --profile minimal
          rustup default stable
          cargo build --locked --package xtask
      - uses: actions/download-artifact@v5
        with:
          pattern: bin-*
          path: dist/bin
          merge-multiple: true
      - uses: actions/download-artifact@v5
        with:
          name: sdks
          path: dist/sdks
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
          target/debug/xtask dist --key "$key" --passphrase-file "$GNUPGHOME/passphrase" --binary dist/bin/*
          cp dist/sdks/* "dist/$GITHUB_REF_NAME"
          tar -czf "dist/$GITHUB_REF_NAME/iamready-$GITHUB_REF_NAME-site.tar.gz" -C dist site
      - uses: actions/attest-build-provenance@v3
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
