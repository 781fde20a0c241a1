#!/usr/bin/env sh
# The hook `iamready-scan`. It builds iamready once, inside pre-commit's clone of this repository.
# pre-commit's own Rust installer would ignore Cargo.lock.
set -eu
clone=$(cd "$(dirname "$0")/../.." && pwd)
installed="$clone/target/pre-commit"
if [ ! -x "$installed/bin/iamready" ]; then
  # From there, no Cargo configuration of the scanned repository applies.
  (cd "$clone" && cargo install --quiet --locked --path . --root "$installed")
fi
exec "$installed/bin/iamready" scan "$@"
