#!/bin/bash
# Installs a build into a temporary prefix, and checks one side of the result.
#
#   install_test.sh BUILD_DIR program|manual|links|completion|library
set -euo pipefail

source_dir=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$1" --prefix "$scratch/prefix" >/dev/null
cd "$scratch"
PATH=$scratch/prefix/bin:$PATH

expect() {
  [[ $1 =~ $2 ]] && return
  printf 'expected a match of: %s\nbut found: %s\n' "$2" "$1" >&2
  exit 1
}

# What completing the last word offers, or how it hands over to bash.
offers() {
  COMP_WORDS=(berth "$@")
  COMP_CWORD=$#
  _berth
  echo "${COMPREPLY[*]}"
}

case $2 in
  program)
    expect "$(berth --version)" '^berth [0-9]+\.[0-9]+\.[0-9]+ \(commit ([0-9a-f]{12}(-dirty)?|unknown)\)$'
    expect "$(berth config check prefix/share/doc/berth/examples/queues/teams.yaml)" 'is valid'
    berth demo
    ;;
  manual)
    page=$(zcat prefix/share/man/man1/berth.1.gz | groff -man -ww -Tascii -P-cbou -rLL=200n 2>warnings)
    expect "$(<warnings)" '^$'
    expect "$page" 'berth config rollback \[REVISION\]'
    expect "$page" 'One of: debug, info, warn, error, off\. +Default: info\.'
    for command in serve demo simulate get explain events 'config check' 'config rollback'; do
      # shellcheck disable=SC2086  # A command may be two words.
      for flag in $(berth $command --help | grep -oE -- '--[a-z-]+'); do expect "$page" "$flag"; done
    done
    ;;
  links)
    while IFS=: read -r page link; do
      target=${link#']('}
      [[ -e $(dirname "$page")/$target ]] || expect "$page links to $target" 'a file that is installed'
      checked=$page
    done < <(grep -roP --include='*.md' ']\((?![a-z]+:)[^)#]+' prefix/share/doc/berth)
    expect "${checked-}" '\.md$'
    ;;
  completion)
    # shellcheck source=/dev/null
    source prefix/share/bash-completion/completions/berth
    # shellcheck disable=SC2317  # The script calls it.
    compopt() { printf '%s' "$2"; }
    expect "$(offers s)" '^serve simulate$'
    expect "$(offers config r)" '^rollback$'
    expect "$(offers get p)" '^partitions pools$'
    expect "$(offers get pools --w)" '^--watch$'
    expect "$(offers get pools p)" '^$'
    expect "$(offers serve --log-level '')" '^debug info warn error off$'
    expect "$(offers serve --log-level = w)" '^warn$'
    expect "$(offers serve --grpc '')" '^$'
    expect "$(offers serve --data-dir '')" '^dirnames$'
    expect "$(offers config check '')" '^default$'
    expect "$(offers demo --)" '^--help --keep$'
    ;;
  library)
    for header in prefix/include/berth/*/*.h; do echo "#include \"$header\""; done |
      g++ -std=c++20 -MM -Iprefix/include/berth -x c++ - >/dev/null
    cp -r "$source_dir/examples" .
    cmake -S examples -B shim -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix"
    cmake --build shim
    expect "$(shim/process_shim 'echo placed')" 'placed.*task-1 ended with status 0'
    ;;
  *)
    echo "usage: $0 BUILD_DIR program|manual|links|completion|library" >&2
    exit 2
    ;;
esac
