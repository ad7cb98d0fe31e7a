#include "simulator/traces/free_text.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/text.h"

namespace berth {
namespace {

// The columns between two of free text, or between one and an end of the row.
struct Stretch {
  size_t begin = 0;
  size_t end = 0;
  // How many cells to the right of their places they lie, in the readings that
  // give the earlier text the fewest and the most.
  size_t least = 0;
  size_t most = 0;
};

// Returns whether there is any reading.
template <typename Fits>
bool FindShifts(size_t surplus, const Fits& fits,
                std::vector<Stretch>& stretches) {
  if (!fits(stretches.front(), 0) || !fits(stretches.back(), surplus))
    return false;
  stretches.back().least = stretches.back().most = surplus;
  for (size_t i = 1, shift = 0; i + 1 < stretches.size(); ++i) {
    while (shift <= surplus && !fits(stretches[i], shift)) ++shift;
    if (shift > surplus) return false;
    stretches[i].least = shift;
  }
  for (size_t i = stretches.size() - 2, shift = surplus; i > 0; --i) {
    while (!fits(stretches[i], shift)) --shift;
    stretches[i].most = shift;
  }
  return true;
}

}  // namespace

absl::Status JoinFreeText(const BareColumns& columns,
                          const std::vector<std::string>& titles,
                          const Header& header, int64_t line,
                          std::vector<std::string>& cells) {
  std::vector<Stretch> stretches(1);
  for (size_t position = 0; position < titles.size(); ++position) {
    if (columns.is_free_text(titles[position]))
      stretches.push_back({.begin = position + 1});
    stretches.back().end = position + 1;
  }
  const auto fits = [&](const Stretch& stretch, size_t shift) {
    for (size_t at = stretch.begin; at < stretch.end; ++at) {
      if (!columns.may_hold(titles[at], cells[at + shift])) return false;
    }
    return true;
  };
  if (stretches.size() == 1 ||
      !FindShifts(cells.size() - titles.size(), fits, stretches))
    return absl::OkStatus();

  for (size_t i = 1; i + 1 < stretches.size(); ++i) {
    const Stretch& stretch = stretches[i];
    // With the text on both sides of it.
    const auto is_in_doubt = [&](const auto& used) {
      return used.second + 1 >= stretch.begin && used.second <= stretch.end;
    };
    if (stretch.least == stretch.most ||
        std::ranges::none_of(header.positions, is_in_doubt))
      continue;
    return header.Fault(
        line, stretch.begin - 1,
        absl::StrCat("a | in this row could be part of ",
                     Printable(header.cells[stretch.begin - 1]), " or of ",
                     Printable(header.cells[stretch.end]),
                     "; put that cell in quotes, or leave one of those "
                     "columns out of the dump"));
  }

  std::vector<std::string> joined;
  auto next = cells.begin();
  for (const Stretch& stretch : stretches) {
    const auto first =
        cells.begin() + static_cast<ptrdiff_t>(stretch.begin + stretch.least);
    if (stretch.begin > 0) joined.push_back(absl::StrJoin(next, first, "|"));
    next = first + static_cast<ptrdiff_t>(stretch.end - stretch.begin);
    joined.insert(joined.end(), first, next);
  }
  cells = std::move(joined);
  return absl::OkStatus();
}

}  // namespace berth
