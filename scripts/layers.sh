#!/bin/bash
# Checks the includes against the layers of docs/architecture.md.
set -euo pipefail
cd "$(dirname "$0")/.."

# Each may include only itself and those before it. The files directly in
# scheduler/ come last.
readonly layers="index model books planning apply views checkpoint forecast"

# Lines of `FILE HEADER`, for each of the scheduler's headers that a file includes.
includes=$(scripts/sources.sh cc h | xargs grep -H '^#include "scheduler/' |
  sed 's/:#include "\(.*\)".*/ \1/')

awk -v layers="$layers" '
  function rank(path, parts) {
    if (split(path, parts, "/") == 2) return count + 1
    return parts[2] in ranks ? ranks[parts[2]] : -1
  }
  function fail(rule) { print $1 ": includes " $2 ", but " rule; failed = 1 }
  BEGIN { count = split(layers, names); for (i in names) ranks[names[i]] = i + 0 }
  $1 ~ /^scheduler\// && (rank($1) < 0 || rank($2) > rank($1)) {
    fail("the layers are, from the lowest: " layers)
  }
  $1 ~ /^scheduler\/books\// && $2 ~ /\/partition\.h$/ {
    fail("each of the books is given only what it uses")
  }
  $1 ~ /^scheduler\/views\// && $2 ~ /^scheduler\/apply\// { fail("views change nothing") }
  $2 ~ /^scheduler\/books\/predicates\// && $2 !~ /\/predicates\.h$/ && $1 !~ /\/predicates\// {
    fail("predicate state stays behind predicates.h")
  }
  ($1 !~ /^(scheduler|tests)\// || $1 ~ /^scheduler\/(views\/.*|cluster_context|forecast\/forecast)\.h$/) &&
  $2 !~ /^scheduler\/(cluster_context\.h|forecast\/forecast\.h|views\/|model\/)/ {
    fail("only cluster_context.h, forecast.h, views/ and model/ are seen from outside")
  }
  END { exit failed }' <<<"$includes"

# A file may not include itself by way of others either.
tsort <<<"$includes" >/dev/null
