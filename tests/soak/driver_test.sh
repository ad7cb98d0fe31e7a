#!/bin/bash
# Usage: driver_test.sh SOAK
set -euo pipefail
soak=$1

fail() {
  echo "$1" >&2
  exit 1
}

# The counts and the digest, without the time taken.
outcome() {
  "$soak" --seed "$1" --events 40000 | grep -v 'of CPU'
}

first=$(outcome 1001)
[[ $first == *digest:* ]] || fail "no digest in: $first"
[[ $first == "$(outcome 1001)" ]] || fail "the same seeds gave another run"
[[ $first != "$(outcome 2001)" ]] || fail "other seeds gave the same run"

ulimit -c 0
crashed=$("$soak" --seed 7 --events 200 --abort-at 100) && fail "a crash passed"
[[ $crashed == *"seed 7 died"*"after 100 events; repeat it with: $soak --seed 7 "* ]] ||
  fail "the crash is not reported with its seed: $crashed"
[[ $crashed == *"failed seeds: 7 8"* ]] || fail "it did not go on past a crash: $crashed"
