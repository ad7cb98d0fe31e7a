#include "core/config/suggest.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace berth::config {
namespace {

// Longer than any word that the schema has.
constexpr size_t kLongestWord = 48;

// How many insertions, deletions and replacements turn `from` into `to`.
size_t EditDistance(absl::string_view from, absl::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (c == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<absl::string_view> NearestWord(absl::string_view word,
                                             Words known) {
  if (word.size() > kLongestWord) return std::nullopt;
  const std::string folded = absl::AsciiStrToLower(word);
  std::optional<absl::string_view> nearest;
  size_t least = kLongestWord;
  for (const absl::string_view candidate : known) {
    const size_t distance = EditDistance(folded, candidate);
    const bool close =
        distance <= std::clamp<size_t>(folded.size() / 2, 1, 3) ||
        (folded.size() >= 3 && (absl::StartsWith(folded, candidate) ||
                                absl::StartsWith(candidate, folded)));
    if (close && distance < least) {
      nearest = candidate;
      least = distance;
    }
  }
  return nearest;
}

std::string Suggest(absl::string_view word, Words known) {
  if (const auto nearest = NearestWord(word, known)) {
    return absl::StrCat("did you mean \"", *nearest, "\"?");
  }
  return absl::StrCat("use ",
                      absl::StrJoin(known.first(known.size() - 1), ", "),
                      known.size() > 1 ? " or " : "", known.back());
}

}  // namespace berth::config
