#!/bin/bash
# Runs clang-tidy on the units that have not passed before as they are now.
#
#   scripts/tidy.sh BUILD_DIR JOBS [PATTERN]
#
# Nearly all of its time goes on system headers, so a unit is what the compiler
# also takes at once: a batch of one target's files. PATTERN picks the units
# whose path matches it, such as a target's name.
#
# A pass is remembered under a hash of all that the verdict depends on: the unit
# with everything it includes, its flags, the checks and the linter's version.
# The checkout's own path is left out, so that checkouts share their passes.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly cache=${XDG_CACHE_HOME:-$HOME/.cache}/berth/clang-tidy

# The project's files in the given units.
files_of() {
  sed -n 's/^#include "\(.*\)"$/\1/p' "$@" | xargs -d '\n' realpath --relative-to=.
}

# Some checks look only at the main file, so the files are joined, not included.
join_files() {
  local file
  files_of "$1" | while read -r file; do
    # A directive also makes readability-duplicate-include start afresh.
    echo "#undef BERTH_FILE  // $file"
    cat "$file"
  done
}

# Rewrites places in the joined file $1 as places in the project's files.
trace_back() {
  awk -F : -v OFS=: -v joined="$1" '
    NR == FNR {
      if (sub(/^#undef BERTH_FILE  \/\/ /, "")) { name = $0; start = FNR }
      file[FNR] = name; line[FNR] = FNR - start; next
    }
    $1 == joined { $1 = file[$2]; $2 = line[$2] }
    { print }' "$1" -
}

check() {
  local joined=$scratch/$$.cc compiler key findings checks=
  # In GoogleMock's headers, this one check takes nearly half of the time.
  [[ $1 != */"$build"/tests/* ]] || checks=-performance-unnecessary-value-param
  # The compiler and its flags, quoted for the shell.
  compiler=$(jq -r --arg file "$1" \
    'first(.[] | select(.file == $file)).command | sub(" -o .*"; "")' \
    "$build/compile_commands.json")
  join_files "$1" >"$joined"
  # Comments such as NOLINT count, and so do the definitions of macros.
  key=$(
    {
      clang-tidy-19 --version | grep -i version
      cat .clang-tidy
      echo "$checks $compiler"
      eval "$compiler -E -C -dD -x c++ - <\"\$joined\""
    } | LC_ALL=C sed "s|${PWD//[^[:alnum:]\/]/.}||g" | sha256sum
  )
  [[ ! -e $cache/${key%% *} ]] || return 0

  # g++ has looked for deprecated calls; clang would also object to
  # std::stable_sort's own.
  if findings=$(eval "clang-tidy-19 --quiet --config-file=.clang-tidy --checks=$checks \"\$joined\" \
      -- ${compiler#* } -Wno-deprecated-declarations -Wno-unknown-warning-option -Qunused-arguments" 2>&1); then
    touch "$cache/${key%% *}"
    echo "clang-tidy: ${1#*CMakeFiles/} passed in $SECONDS s"
  else
    trace_back "$joined" <<<"$findings" >&2
    return 1
  fi
}

# xargs runs this script again for each unit.
if [[ ${1:-} == --unit ]]; then
  check "$2"
  exit
fi

if [[ $# -lt 2 ]]; then
  echo "usage: $0 BUILD_DIR JOBS [PATTERN]" >&2
  exit 2
fi
build=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export build scratch
mkdir -p "$cache"

mapfile -t units < <(jq -r '.[].file | select(contains("/Unity/"))' "$build/compile_commands.json")
unbuilt=$(LC_ALL=C comm -23 <(scripts/sources.sh cc) <(files_of "${units[@]}" | LC_ALL=C sort))
if [[ -n $unbuilt ]]; then
  echo "No CMake target builds: $unbuilt" >&2
  exit 1
fi
printf '%s\n' "${units[@]}" | grep -E "${3:-.}" |
  xargs -d '\n' -n 1 -P "$2" scripts/tidy.sh --unit
