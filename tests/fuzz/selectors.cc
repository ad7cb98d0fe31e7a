// NodeSelector against its grammar as an expression. The first line of an input
// is the selector, and each further one is an attribute: NAME=VALUE.

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/selector.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace fuzz {
namespace {

using Attributes = std::map<std::string, std::string>;

// Nothing if the selector is malformed.
std::optional<bool> PlainMatch(absl::string_view selector,
                               const Attributes& node) {
  // `~` is a blank and W a character of a word.
  static const RE2 requirement(
      absl::StrReplaceAll(
          R"(~*(?:!~*(W+)|(W+)(?:~*(!=|==|=)~*(W*)|~+(in|notin)~*\((~*W*~*(?:,~*W*~*)*)\))?)~*(,|$))",
          {{"~", "[[:space:]]"}, {"W", "[-[:alnum:]_./:+@]"}}),
      RE2::Latin1);
  if (absl::StripAsciiWhitespace(selector).empty()) return true;
  re2::StringPiece rest(selector.data(), selector.size());
  bool all = true;
  for (std::string comma = ","; !comma.empty();) {
    std::string absent, key, sign, value, word, list;
    if (!RE2::Consume(&rest, requirement, &absent, &key, &sign, &value, &word,
                      &list, &comma))
      return std::nullopt;
    const auto found = node.find(absent + key);
    bool has = found != node.end();
    if (has && !(sign + word).empty()) {
      has = false;
      const std::string values = value + list;
      for (const absl::string_view one : absl::StrSplit(values, ','))
        has |= absl::StripAsciiWhitespace(one) == found->second;
    }
    all &= has != (!absent.empty() || sign == "!=" || word == "notin");
  }
  return all;
}

void CheckSelector(absl::string_view input) {
  const std::vector<std::string> lines = absl::StrSplit(input, '\n');
  Attributes node;
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::pair<std::string, std::string> attribute =
        absl::StrSplit(lines[i], absl::MaxSplits('=', 1));
    node.insert(attribute);
  }
  const absl::StatusOr<NodeSelector> selector = NodeSelector::Parse(lines[0]);
  const std::optional<bool> expected = PlainMatch(lines[0], node);
  RequireExplained(selector.status());
  Require(selector.ok() == expected.has_value(),
          "exactly the grammar is accepted", selector.status().message());
  if (!selector.ok()) {
    return Require(
        absl::StrContains(selector.status().message(), " at character "),
        "an error says where");
  }
  Require(selector->Matches(Tags(node.begin(), node.end())) == *expected,
          "a node matches if it meets each requirement");
}

}  // namespace
}  // namespace fuzz

FuzzTarget SelectorsTarget() {
  return {.check = fuzz::CheckSelector,
          .seeds = {"zone=a,model in (V100, A100),!spot\nzone=a\nmodel=A100",
                    "a != b , c\na=b\nc=", "k notin (,x)\nk=", "a==\na=",
                    "a in (b", " "},
          .words = {" in ", " notin ", "(", ")", "!=", "==", "!", ",", "\na=b",
                    "a", "b"}};
}

}  // namespace berth
