#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/reference/pages.h"

namespace berth {
namespace {

// The holes are for the commands, the cases of an option's value, and the cases
// of any other word.
constexpr char kCompletionScript[] =
    R"bash(# bash completion for berth(1), written by `berth completion`.
_berth() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command=berth word words='' options='' names=''
  # bash splits --option=value into three words.
  [[ $current != = ]] || current=
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
      %s) command+=" $word" ;;
    esac
  done

  case "$command $previous" in
%s    *)
      case $command in
%s      esac
      for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ " $words " != *" $word "* ]] || words=
      done
      if [[ $current == -* || -z $words$names ]]; then words=$options names=; fi
      ;;
  esac

  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  # With no word to offer, bash itself completes the name.
  [[ -z $names ]] || compopt -o "$names"
}
complete -F _berth berth
)bash";

// Assignments that say what the argument's value may be.
std::string OffersFor(const ArgumentOutline& argument) {
  if (!argument.choices.empty())
    return absl::StrCat(" words='", absl::StrJoin(argument.choices, " "), "'");
  if (absl::StartsWith(argument.value, "FILE")) return " names=default";
  return argument.value == "DIR" ? " names=dirnames" : "";
}

}  // namespace

std::string BashCompletion(const std::vector<CommandOutline>& commands) {
  std::vector<std::string> paths;
  std::string value_cases;
  std::string word_cases;
  for (const CommandOutline& command : commands) {
    paths.push_back(absl::StrCat("'", command.path, "'"));
    std::vector<std::string> options;
    std::string offers = OffersFor({.choices = command.subcommands});
    for (const ArgumentOutline& argument : command.arguments) {
      if (argument.positional()) offers += OffersFor(argument);
      for (const std::string& flag : argument.flags) {
        if (absl::StartsWith(flag, "--")) options.push_back(flag);
        if (argument.value.empty()) continue;
        absl::StrAppend(&value_cases, "    '", command.path, " ", flag, "')",
                        OffersFor(argument), " ;;\n");
      }
    }
    absl::StrAppend(&word_cases, "        ", paths.back(), ") options='",
                    absl::StrJoin(options, " "), "'", offers, " ;;\n");
  }
  return absl::StrFormat(kCompletionScript, absl::StrJoin(paths, " | "),
                         value_cases, word_cases);
}

}  // namespace berth
