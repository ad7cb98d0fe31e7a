#!/bin/bash
# Builds berth-kube, and tests, shows or times it on a control plane of each
# release named. With `check`, it only makes sure that the tools are there.
#
#   BERTH_PROGRAM=PATH scripts/kube.sh check|test|demo|bench RELEASE... [-- ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/../shims/kube"

readonly packaged=1.34 packages=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd kubernetes-helm)
out=$(realpath -m ../../build/kube)
# A folder with etcd, helm, kubectl and the servers of the packaged release.
tools=${KUBE_TOOLS:-$out/conda/bin}
# That of the module, which is built from source.
version=$(sed -n 's|^\tk8s.io/kubernetes v||p' go.mod)
built=${version%.*}

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

action=${1:-}
[[ $action =~ ^(check|test|demo|bench)$ && $# -gt 1 ]] || fail "usage: $0 check|test|demo|bench RELEASE... [-- ARGUMENT...]"
shift
releases=()
while [[ $# -gt 0 ]]; do
  argument=$1
  shift
  [[ $argument != -- ]] || break
  [[ $argument == "$packaged" || $argument == "$built" ]] || fail "KUBE may name $packaged and $built, and not $argument."
  releases+=("$argument")
done

command -v go >/dev/null || fail "shims/kube needs Go $(sed -n 's/^go //p' go.mod) or later, and there is no go on the PATH."
if [[ -z ${KUBE_TOOLS:-} && ! -e $out/conda/complete ]]; then
  command -v micromamba >/dev/null ||
    fail "The control plane comes from conda-forge, and there is no micromamba on the PATH. Install it, or set" \
      "KUBE_TOOLS to a folder with etcd, helm, kubectl and the servers of Kubernetes $packaged."
  rm -rf "$out/conda"
  micromamba create --quiet --yes --prefix "$out/conda" --override-channels --channel conda-forge "${packages[@]}"
  touch "$out/conda/complete"
fi
[[ $action != check ]] || exit 0

# The same for every command, so that each of Kubernetes' packages is compiled once.
export CGO_ENABLED=0 GOFLAGS="-buildvcs=false -gcflags=all=-dwarf=false -ldflags=-s"
go build -o "$out/" ./cmd/...
if [[ $action == test ]]; then
  unformatted=$("$(go env GOROOT)/bin/gofmt" -l .)
  [[ -z $unformatted ]] || fail "Run gofmt -w in shims/kube on: $unformatted"
  go vet ./...
  go test -vet=off ./cmd/... ./internal/...
fi

for release in "${releases[@]}"; do
  path=$out:$(dirname "$(realpath "${BERTH_PROGRAM:?is the path of the program berth}")"):$tools:$PATH
  if [[ $release == "$built" ]]; then
    servers=(k8s.io/kubernetes/cmd/kube-apiserver)
    [[ $action != bench ]] || servers+=(k8s.io/kubernetes/cmd/kube-scheduler)
    go build -ldflags="-s -X k8s.io/component-base/version.gitVersion=v$version" -o "$out/$release/" "${servers[@]}"
    path=$out/$release:$path
  fi
  if [[ $action == test ]]; then
    # Go's cache of results cannot tell that a server has changed.
    PATH=$path go test -vet=off -count=1 -timeout 20m ./e2e "$@"
  else
    PATH=$path "$out/kube-lab" "$action" "$@"
  fi
done
