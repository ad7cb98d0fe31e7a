#!/bin/bash
# Writes the messages of si-proto/ into berth/_wire, here or under DIRECTORY.
#
#   shims/python/generate.sh [DIRECTORY]
#
# Use Debian's protoc. What a later one writes needs as late a protobuf package.
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A module is named for the path of its schema.
mkdir -p "$scratch/berth/_wire"
for name in si shim; do
  sed 's|"si-proto/|"berth/_wire/|' "$here/../../si-proto/$name.proto" >"$scratch/berth/_wire/$name.proto"
done
protoc -I"$scratch" --python_out="${1:-$here}" --pyi_out="${1:-$here}" berth/_wire/{si,shim}.proto
