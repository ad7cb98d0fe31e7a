#!/bin/bash
# Checks the format of the Go module, vets it and runs its tests. With --check,
# it only makes sure that Go is there.
set -euo pipefail
cd "$(dirname "$0")/../shims/go"

if ! command -v go >/dev/null; then
  echo "shims/go needs Go $(sed -n 's/^go //p' go.mod) or later, and there is no go on the PATH." >&2
  echo "Debian 12's is too old. Nothing else in the project needs Go." >&2
  exit 1
fi
[[ ${1:-} != --check ]] || exit 0

unformatted=$("$(go env GOROOT)/bin/gofmt" -l .)
if [[ -n $unformatted ]]; then
  echo "Run gofmt -w in shims/go on: $unformatted" >&2
  exit 1
fi
go vet ./...
# Go's cache of results cannot tell that the server has changed.
go test -count=1 ./...
