#!/bin/bash
# Installs the Debian 12 or 13 packages of the named groups that are missing.
#
#   scripts/packages.sh build|package|test|sanitize|lint|conformance|tutorial...
set -euo pipefail

# Debian 12's default Boost is too old, and Debian 13 has a later one only.
boost=1.81
if grep -qsx 'VERSION_CODENAME=trixie' /etc/os-release; then boost=1.83; fi

declare -A groups=(
  [build]="g++ cmake ninja-build ccache mold pkg-config libabsl-dev
    libprotobuf-dev protobuf-compiler libgrpc++-dev protobuf-compiler-grpc
    libboost$boost-dev libboost-url$boost-dev
    libspdlog-dev libyaml-cpp-dev libre2-dev libcli11-dev
    libsqlite3-dev libsqlitecpp-dev libssl-dev zlib1g-dev libcsv-dev
    libgtest-dev libgmock-dev libbenchmark-dev libcurl4-openssl-dev
    libhiredis-dev libmimalloc-dev libxxhash-dev prometheus-cpp-dev"
  [package]="dpkg-dev file"
  [test]="nodejs chromium chromium-driver redis-server libfaketime groff-base
    openssl python3-grpcio python3-protobuf python3-pytest python3-setuptools
    python3-venv python3-wheel"
  [lint]="clang-format-19 clang-tidy-19 shellcheck jq nodejs eslint
    node-js-yaml node-typescript python3-venv"
  [sanitize]="clang-19 libclang-rt-19-dev llvm-19"
  [conformance]="python3-grpcio python3-protobuf python3-pytest python3-yaml"
  [tutorial]="python3-grpcio python3-protobuf"
)

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

usage() {
  echo "usage: $0 build|package|test|sanitize|lint|conformance|tutorial..." >&2
  exit 2
}

[[ $# -gt 0 ]] || usage
wanted=()
for group in "$@"; do
  [[ -v groups[$group] ]] || usage
  for package in ${groups[$group]}; do wanted+=("$package"); done
done

[[ -z ${BERTH_SKIP_PACKAGES:-} ]] || exit 0
if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  fail "This system has no apt. Install its equivalents of these Debian packages:" \
    "  ${wanted[*]}" "Then run this again with BERTH_SKIP_PACKAGES=1."
fi

installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n')
missing=()
for package in "${wanted[@]}"; do
  grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
done
[[ ${#missing[@]} -gt 0 ]] || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
if [[ $EUID -ne 0 ]]; then
  command -v sudo >/dev/null ||
    fail "Packages are missing and there is no sudo. As root, run:" \
      "  apt-get update && apt-get install ${missing[*]}"
  apt=(sudo "${apt[@]}")
fi

echo "Installing Debian packages: ${missing[*]}" >&2
# One broken source need not matter: the install says whether it does.
"${apt[@]}" update || echo "apt-get update failed; trying the lists at hand." >&2
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
  fail "Could not install: ${missing[*]}" \
    "These are the names in Debian 12 and 13. If you have the software by other means," \
    "run this again with BERTH_SKIP_PACKAGES=1."
