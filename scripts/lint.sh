#!/bin/bash
# Runs every linter on all code, and fails if any of them objects.
#
#   scripts/lint.sh BUILD_DIR JOBS
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:?usage: $0 BUILD_DIR JOBS}
jobs=${2:?usage: $0 BUILD_DIR JOBS}

status=0
echo "clang-format"
scripts/sources.sh cc h proto | xargs clang-format-19 --dry-run --Werror || status=1
echo "layers"
scripts/layers.sh || status=1
echo "shellcheck"
scripts/sources.sh sh | xargs shellcheck .ci/run || status=1
# A Node.js that is not Debian's own does not look for Debian's modules.
export NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs
echo "eslint"
scripts/sources.sh js mjs | xargs eslint --format unix --max-warnings 0 || status=1
echo "tsc"
tsc --project admin/console/tsconfig.json || status=1
echo "ruff and mypy"
shims/python/lint.sh || status=1
scripts/tidy.sh "$build" "$jobs" || status=1
exit $status
