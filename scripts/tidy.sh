#!/bin/bash
# Runs clang-tidy on the units that have not passed before as they are now.
#
#   scripts/tidy.sh BUILD_DIR JOBS FILE.cc...
#
# A pass is remembered under a hash of all that the verdict depends on: the unit
# with everything it includes, its flags, the checks and the linter's version.
# The checkout's own path is left out, so that checkouts share their passes.
#
# Nearly all of clang-tidy's time goes on system headers, so the units of one
# target are checked together, joined into one file. A unit that draws an error
# there, if only because two units use one local name, is then checked alone.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly batch_units=16
readonly cache=${XDG_CACHE_HOME:-$HOME/.cache}/berth/clang-tidy

# The compiler and its flags, quoted for the shell.
compiler_of() {
  jq -r --arg file "$PWD/$1" \
    'first(.[] | select(.file == $file)).command | sub(" -o .*"; "")' \
    "$build/compile_commands.json"
}

# Prints `FLAGS_HASH KEY:FILE` if the unit needs checking.
find_stale() {
  local compiler key
  compiler=$(compiler_of "$1")
  if [[ -z $compiler ]]; then
    echo "$1: no CMake target builds it" >&2
    return 1
  fi
  # -fdirectives-only is quick, and keeps comments such as NOLINT.
  key=$(
    {
      clang-tidy-19 --version | grep -i version
      cat .clang-tidy
      echo "$compiler"
      eval "$compiler -E -fdirectives-only \"\$PWD/\$1\""
    } | LC_ALL=C sed "s|${PWD//[^[:alnum:]\/]/.}||g" | sha256sum
  )
  [[ -e $cache/${key%% *} ]] ||
    echo "$(cksum <<<"$compiler" | cut -d ' ' -f 1) ${key%% *}:$1"
}

# Checks the file $2 with the flags of the unit $1, given as KEY:FILE. g++ has
# looked for deprecated calls; clang would also object to std::stable_sort's own.
tidy() {
  local compiler
  compiler=$(compiler_of "${1#*:}")
  eval "clang-tidy-19 --quiet --config-file=.clang-tidy \"\$2\" -- ${compiler#* }" \
    -Wno-deprecated-declarations 2>&1
}

check_alone() {
  local unit findings status=0
  for unit in "$@"; do
    if findings=$(tidy "$unit" "$PWD/${unit#*:}"); then
      touch "$cache/${unit%%:*}"
    else
      echo "$findings" >&2
      status=1
    fi
  done
  return $status
}

check_together() {
  if [[ $# -le 1 ]]; then
    check_alone "$@"
    return
  fi
  local joined=$scratch/$$.cc unit findings blamed accused=() others=() status=0
  for unit in "$@"; do
    # A directive also makes readability-duplicate-include start afresh.
    echo "#undef BERTH_UNIT  // $unit"
    cat "${unit#*:}"
  done >"$joined"
  if findings=$(tidy "$1" "$joined"); then
    for unit in "$@"; do touch "$cache/${unit%%:*}"; done
    return
  fi

  blamed=$(awk -F : -v file="$joined" '
    NR == FNR { if ($1 == file && $4 ~ /error/) faulty[$2]; next }
    /^#undef BERTH_UNIT/ { unit = $0; sub(/^[^\/]*\/\/ /, "", unit) }
    FNR in faulty { print unit }' - "$joined" <<<"$findings")
  for unit in "$@"; do
    # An error in a header blames no unit in particular.
    if [[ -z $blamed ]] || grep -qxF "$unit" <<<"$blamed"; then
      accused+=("$unit")
    else
      others+=("$unit")
    fi
  done
  check_alone "${accused[@]}" || status=1
  check_together "${others[@]}" || status=1
  return $status
}

# xargs runs this script again for each piece of work.
if [[ ${1:-} == --worker ]]; then
  "${@:2}"
  exit
fi

if [[ $# -lt 3 ]]; then
  echo "usage: $0 BUILD_DIR JOBS FILE.cc..." >&2
  exit 2
fi
build=$1
jobs=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export build scratch
mkdir -p "$cache"

printf '%s\n' "$@" |
  xargs -n 1 -P "$jobs" scripts/tidy.sh --worker find_stale >>"$scratch/stale"
echo "clang-tidy: $(wc -l <"$scratch/stale") of $# units to check"
LC_ALL=C sort -k 1,1 -k 2.66 "$scratch/stale" |
  awk -v most=$batch_units '
    NR > 1 && ($1 != flags || count == most) { printf "\n"; count = 0 }
    { printf "%s%s", (count++ ? " " : ""), $2; flags = $1 }
    END { if (NR) printf "\n" }' |
  xargs -r -L 1 -P "$jobs" scripts/tidy.sh --worker check_together
