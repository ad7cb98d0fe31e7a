#!/bin/bash
# Lists the project's files that have the given extensions, from its root. It
# does without git, so that it works in an unpacked archive.
set -euo pipefail
cd "$(dirname "$0")/.."

for extension in "$@"; do
  find . \( -path ./build -o -path ./shims/python/build -o -name '.?*' -type d -o -path './.*' \) -prune -o \
    -type f -name "*.$extension" -printf '%P\n'
done | LC_ALL=C sort
