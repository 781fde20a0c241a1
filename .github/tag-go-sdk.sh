#!/usr/bin/env bash
# Publishes the Go SDK. Go finds the module in sdk/go by the tag sdk/go/vVERSION, so that tag gets
# a commit of its own that holds only the SDK, and no branch holds generated code.
# Usage: tag-go-sdk.sh ARCHIVE vVERSION REMOTE
set -euo pipefail
archive=$1 version=$2 remote=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/sdk/go"
tar -xzf "$archive" -C "$work/sdk/go" --strip-components 1
git -C "$work" init --quiet
git -C "$work" add --all
git -C "$work" -c user.name=iamready -c user.email=release@iamready.invalid \
  commit --quiet --message "Go SDK $version"
git -C "$work" push --quiet "$remote" "HEAD:refs/tags/sdk/go/$version"
