#include "core/selector.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/text.h"

namespace berth {
namespace {

// Wider than a Kubernetes label, since other shims have other attributes.
bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(static_cast<unsigned char>(c)) ||
         absl::string_view("-_./:+@").find(c) != absl::string_view::npos;
}

class Parser {
 public:
  explicit Parser(absl::string_view text) : text_(text), rest_(text) {}

  absl::StatusOr<std::vector<NodeSelector::Requirement>> Run() {
    std::vector<NodeSelector::Requirement> all;
    if (AtEnd()) return all;
    do {
      absl::Status fault = Read(all.emplace_back());
      if (!fault.ok()) return fault;
    } while (Take(","));
    if (!AtEnd()) return Expected("a comma");
    return all;
  }

 private:
  absl::Status Read(NodeSelector::Requirement& requirement) {
    requirement.negated = Take("!");
    requirement.key = Word();
    if (requirement.key.empty()) return Expected("an attribute's name");
    if (requirement.negated || AtEnd() || rest_.front() == ',') {
      return absl::OkStatus();
    }

    requirement.negated = Take("!=");
    if (requirement.negated || Take("==") || Take("=")) {
      requirement.values.push_back(Word());
      return absl::OkStatus();
    }
    const absl::string_view before = rest_;
    const std::string word = Word();
    if (word != "in" && word != "notin") {
      rest_ = before;
      return Expected("=, !=, in or notin");
    }
    requirement.negated = word == "notin";
    if (!Take("(")) return Expected("(");
    do {
      requirement.values.push_back(Word());
    } while (Take(","));
    return Take(")") ? absl::OkStatus() : Expected("a comma or )");
  }

  bool AtEnd() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty();
  }

  bool Take(absl::string_view token) {
    return !AtEnd() && absl::ConsumePrefix(&rest_, token);
  }

  // May be empty, as a label's value may.
  std::string Word() {
    std::string word;
    if (AtEnd()) return word;
    for (; !rest_.empty() && IsWordCharacter(rest_.front());
         rest_.remove_prefix(1)) {
      word += rest_.front();
    }
    return word;
  }

  absl::Status Expected(absl::string_view what) const {
    return absl::InvalidArgumentError(absl::StrFormat(
        "node selector %s is malformed: expected %s at character %d",
        Quoted(text_), what, text_.size() - rest_.size() + 1));
  }

  absl::string_view text_;
  absl::string_view rest_;
};

}  // namespace

absl::StatusOr<NodeSelector> NodeSelector::Parse(absl::string_view text) {
  auto requirements = Parser(text).Run();
  if (!requirements.ok()) return requirements.status();
  NodeSelector selector;
  selector.requirements_ = *std::move(requirements);
  return selector;
}

bool NodeSelector::Matches(
    absl::Span<const std::pair<std::string, std::string>> attributes) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& wanted) {
    const auto found = std::ranges::find(
        attributes, wanted.key, &std::pair<std::string, std::string>::first);
    const bool has = found != attributes.end() &&
                     (wanted.values.empty() ||
                      std::ranges::count(wanted.values, found->second) > 0);
    return has != wanted.negated;
  });
}

}  // namespace berth
