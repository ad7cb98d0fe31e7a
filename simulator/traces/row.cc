#include "simulator/traces/row.h"

#include <algorithm>
#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {
namespace {

// The year 2286 in Unix seconds. Unix milliseconds are far above it.
constexpr int64_t kMaxSeconds = 10'000'000'000;

// How pandas, R, databases and people write an empty cell.
constexpr absl::string_view kNothing[] = {"",     "nan",  "na",  "n/a", "#n/a",
                                          "null", "none", "\\n", "-"};

}  // namespace

bool Row::Has(absl::string_view column) const {
  const absl::string_view cell = Cell(column);
  return std::ranges::none_of(kNothing, [cell](absl::string_view nothing) {
    return absl::EqualsIgnoreCase(cell, nothing);
  });
}

std::string Row::Text(absl::string_view column) {
  const absl::string_view cell = Cell(column);
  if (cell.empty()) {
    Refuse(column, "is empty");
  } else if (absl::StrContains(cell, '\n')) {
    Refuse(column, "runs over several lines; look for a stray quote");
  } else if (cell.size() > limits::kNameBytes) {
    Refuse(column, absl::StrCat("is longer than the limit of ",
                                limits::kNameBytes, " bytes"));
  } else {
    return std::string(cell);
  }
  return "";
}

int64_t Row::Amount(absl::string_view column, int64_t unit) {
  const Number number = ReadNumber(column);
  if (number.billionths != 0) {
    Refuse(column, "is not a whole number");
  } else if (unit > 0 &&
             number.whole > std::numeric_limits<int64_t>::max() / unit) {
    Refuse(column, "is too large");
  } else {
    return number.whole * unit;
  }
  return 0;
}

absl::Duration Row::Seconds(absl::string_view column) {
  const Number number = ReadNumber(column);
  if (number.whole > kMaxSeconds) {
    Refuse(column,
           absl::StrCat("is above the limit of ", kMaxSeconds, " seconds"));
    return absl::ZeroDuration();
  }
  return absl::Seconds(number.whole) + absl::Nanoseconds(number.billionths);
}

void Row::Refuse(absl::string_view column, absl::string_view cause) {
  if (!status_.ok()) return;
  const auto position = header_.positions.find(column);
  const absl::string_view cell = Cell(column);
  status_ = absl::InvalidArgumentError(absl::StrFormat(
      "%s:%d:%d: %s %s%s", header_.file, line_,
      position == header_.positions.end() ? 1 : position->second + 1, column,
      cell.empty() ? "" : Quoted(cell) + " ", cause));
}

absl::string_view Row::Cell(absl::string_view column) const {
  const auto position = header_.positions.find(column);
  if (position == header_.positions.end() ||
      position->second >= cells_.size()) {
    return "";
  }
  return cells_[position->second];
}

Number Row::ReadNumber(absl::string_view column) {
  const absl::string_view cell = Cell(column);
  const absl::StatusOr<Number> number =
      ParseNumber(cell, header_.delimiter == ',' ? DecimalMark::kPoint
                                                 : DecimalMark::kUnknown);
  if (number.ok()) return *number;
  Refuse(column, cell.empty() ? "is empty" : number.status().message());
  return {};
}

}  // namespace berth
