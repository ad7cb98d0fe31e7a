#!/bin/bash
# Writes internal/shimpb from si-proto/shim.proto. It needs protoc.
#
# A Go program may hold only one definition of si.v1, so the import is pointed
# at the interface module's schema, under the name that the module registers.
set -euo pipefail
cd "$(dirname "$0")"

readonly interface=github.com/apache/yunikorn-scheduler-interface
readonly schema=yunikorn-scheduler-interface/si.proto
module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

go mod download "$interface"
ln -s "$(go list -m -f '{{.Dir}}' "$interface")" "$scratch/${schema%/*}"
mkdir "$scratch/berth"
sed "s|\"si-proto/si.proto\"|\"$schema\"|" ../../si-proto/shim.proto >"$scratch/berth/shim.proto"
go build -o "$scratch/protoc-gen-go" google.golang.org/protobuf/cmd/protoc-gen-go
protoc -I"$scratch" --plugin="$scratch/protoc-gen-go" --go_out=. \
  --go_opt="module=$module,M$schema=$interface/lib/go/si,Mberth/shim.proto=$module/internal/shimpb" \
  berth/shim.proto
