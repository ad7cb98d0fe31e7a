#include "simulator/traces/row.h"

#include <algorithm>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "core/limits.h"
#include "core/quantity.h"
#include "core/text.h"

namespace berth {
namespace {

// How pandas, R, databases and people write an empty cell.
constexpr absl::string_view kNothing[] = {"",     "nan",  "na",  "n/a", "#n/a",
                                          "null", "none", "\\n", "-"};

const char* ClockName(TraceClock clock) {
  if (clock == TraceClock::kSeconds) return "in seconds";
  return clock == TraceClock::kLocalDates ? "a date without a time zone"
                                          : "a date with a time zone";
}

}  // namespace

std::string FoldName(absl::string_view name) {
  std::string folded;
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) folded += absl::ascii_tolower(c);
  }
  return folded;
}

absl::Status Header::Fault(int64_t at_line, size_t position,
                           absl::string_view cause) const {
  return absl::InvalidArgumentError(
      absl::StrFormat("%s:%d:%d: %s", file, at_line, position + 1, cause));
}

template <typename T>
T Row::Checked(absl::string_view column, absl::StatusOr<T> value) {
  if (value.ok()) return *value;
  Refuse(column, Cell(column).empty() ? "is empty" : value.status().message());
  return {};
}

bool Row::Has(absl::string_view column) const {
  return !IsOneOf(Cell(column), kNothing);
}

absl::string_view Row::Cell(absl::string_view column) const {
  const auto position = header_.positions.find(column);
  if (position == header_.positions.end() ||
      position->second >= cells_.size()) {
    return "";
  }
  return cells_[position->second];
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

Number Row::Decimal(absl::string_view column) {
  return Checked(column, ParseNumber(Cell(column), header_.mark));
}

int64_t Row::Amount(absl::string_view column, int64_t unit) {
  const Number number = Decimal(column);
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

int32_t Row::Integer(absl::string_view column) {
  absl::string_view digits = Cell(column);
  const bool negative = absl::ConsumePrefix(&digits, "-") ||
                        absl::ConsumePrefix(&digits, "\u2212");
  const Number number = Checked(column, ParseNumber(digits, header_.mark));
  if (number.billionths != 0 ||
      number.whole > std::numeric_limits<int32_t>::max()) {
    Refuse(column, "is not a whole number of 32 bits");
    return 0;
  }
  return static_cast<int32_t>(negative ? -number.whole : number.whole);
}

int64_t Row::Quantity(absl::string_view column, absl::string_view type) {
  const absl::string_view cell = Cell(column);
  const size_t unit_at = cell.find_last_of("0123456789") + 1;
  const Number number = Checked(
      column,
      ParseNumber(unit_at == 0 ? cell : cell.substr(0, unit_at), header_.mark));
  std::string plain = absl::StrCat(number.whole);
  if (number.billionths != 0) {
    absl::StrAppendFormat(&plain, ".%09d", number.billionths);
    plain.erase(plain.find_last_not_of('0') + 1);
  }
  absl::StrAppend(&plain, cell.substr(unit_at));
  const absl::StatusOr<int64_t> amount = ParseQuantity(type, plain);
  if (amount.ok()) return *amount;
  Refuse(column,
         absl::StripPrefix(amount.status().message(),
                           absl::StrCat("quantity ", Quoted(plain), " ")));
  return 0;
}

bool Row::YesOrNo(absl::string_view column) {
  if (IsOneOf(Cell(column), {"true", "yes", "y", "t", "1", "1.0"})) return true;
  if (!IsOneOf(Cell(column), {"false", "no", "n", "f", "0", "0.0"}))
    Refuse(column, "is neither true nor false");
  return false;
}

absl::Duration Row::Time(absl::string_view column) {
  const Moment moment =
      Checked(column, ParseMoment(Cell(column), header_.mark));
  const TraceClock first = header_.clock.value_or(moment.clock);
  if (first != moment.clock) {
    Refuse(column, absl::StrCat("is ", ClockName(moment.clock),
                                ", but the file's first time is ",
                                ClockName(first), "; write them all one way"));
  }
  if (!header_.clock.has_value() && status_.ok()) {
    header_.clock = first;
    header_.clock_position = header_.positions.at(column);
  }
  return moment.time;
}

absl::Duration Row::Span(absl::string_view column, TwoFields two_fields) {
  return Checked(column, ParseSpan(Cell(column), header_.mark, two_fields));
}

void Row::Refuse(absl::string_view column, absl::string_view cause) {
  if (!status_.ok()) return;
  const auto position = header_.positions.find(column);
  const absl::string_view cell = Cell(column);
  status_ = header_.Fault(
      line_, position == header_.positions.end() ? 0 : position->second,
      absl::StrCat(Printable(column), " ",
                   cell.empty() ? "" : Quoted(cell) + " ", cause));
}

}  // namespace berth
