#!/bin/bash
# Runs ruff on all of the project's Python, and mypy on the client and its
# example. With --format, it formats them instead.
#
# Debian 12 has no ruff, and its mypy is older than gRPC's stubs, so pip
# installs both under build/.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly tools=build/python-lint requirements=shims/python/lint-requirements.txt
if ! cmp --silent "$requirements" "$tools/installed.txt"; then
  "${BERTH_PYTHON:-/usr/bin/python3}" -m venv --clear "$tools"
  "$tools/bin/python" -m pip install --quiet --requirement "$requirements"
  cp "$requirements" "$tools/installed.txt"
fi

ruff() {
  scripts/sources.sh py | xargs "$tools/bin/ruff" "$@" --quiet --no-cache --config shims/python/ruff.toml
}

if [[ ${1:-} == --format ]]; then
  ruff format
  exit
fi
status=0
ruff check || status=1
ruff format --diff || status=1
"$tools/bin/python" -m mypy --config-file shims/python/pyproject.toml --cache-dir "$tools/cache" \
  --no-error-summary shims/python/berth shims/python/examples || status=1
exit $status
