#!/bin/bash
# Unpacks Debian's Prometheus into build/prometheus, for the tests. Installing
# it would start a service that listens on every address.
set -euo pipefail
cd "$(dirname "$0")/.."
place=$PWD/build/prometheus

[[ -z ${BERTH_SKIP_PACKAGES:-} && ! -d $place ]] || exit 0
# From Debian 13 on, promtool is a package of its own.
packages=(prometheus promtool)
if grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then packages=(prometheus); fi

rm -rf "$place.new"
mkdir -p "$place.new"
cd "$place.new"
if ! apt-get -qq download "${packages[@]}"; then
  update=(apt-get -qq update)
  [[ $EUID -eq 0 ]] || update=(sudo "${update[@]}")
  "${update[@]}"
  apt-get -qq download "${packages[@]}"
fi
for package in ./*.deb; do dpkg-deb --extract "$package" .; done
rm ./*.deb
mv "$place.new" "$place"
