#include "simulator/traces/numbers.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

constexpr size_t kFractionDigits = 9;
constexpr size_t kGroupDigits = 3;

bool AllDigits(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// The digits of `1,234,567`, if it is in proper groups with one separator.
std::optional<std::string> Ungroup(absl::string_view text) {
  const size_t first = text.find_first_of(",. '");
  if (first > kGroupDigits || text[0] == '0') return std::nullopt;
  const std::vector<absl::string_view> groups =
      absl::StrSplit(text, text[first]);
  for (size_t i = 0; i < groups.size(); ++i) {
    if (!AllDigits(groups[i]) || (i > 0 && groups[i].size() != kGroupDigits)) {
      return std::nullopt;
    }
  }
  return absl::StrJoin(groups, "");
}

bool HasExponent(absl::string_view text) {
  double ignored = 0;
  return text.find_first_of("eE") != text.npos &&
         absl::SimpleAtod(absl::StrReplaceAll(text, {{",", "."}}), &ignored);
}

// Both are digits.
absl::StatusOr<Number> Assemble(absl::string_view whole,
                                absl::string_view fraction) {
  Number number;
  if (!absl::SimpleAtoi(whole, &number.whole)) {
    return absl::InvalidArgumentError("is too large");
  }
  for (size_t i = 0; i < kFractionDigits; ++i) {
    number.billionths =
        number.billionths * 10 + (i < fraction.size() ? fraction[i] - '0' : 0);
  }
  return number;
}

absl::StatusOr<Number> ParseWithFraction(absl::string_view text) {
  const size_t mark = text.find_last_of(",.");
  if (mark != text.npos && text.find(text[mark]) == mark &&
      AllDigits(text.substr(mark + 1))) {
    const absl::string_view whole = mark == 0 ? "0" : text.substr(0, mark);
    const absl::string_view fraction = text.substr(mark + 1);
    if (AllDigits(whole)) return Assemble(whole, fraction);
    if (const auto digits = Ungroup(whole)) return Assemble(*digits, fraction);
  }
  return absl::InvalidArgumentError("is not a number");
}

// `1.250E+03` gives every digit of 1250, but `1.25E+07` is what a spreadsheet
// leaves of 12537496.
absl::StatusOr<Number> ParseWithExponent(absl::string_view text) {
  constexpr int kLeastExponent = -30;
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::ByAnyChar("eE"));
  const std::pair<absl::string_view, absl::string_view> mantissa =
      absl::StrSplit(parts.first, absl::ByAnyChar(",."));
  std::string digits = absl::StrCat(mantissa.first, mantissa.second);
  int exponent = 0;
  if (!AllDigits(digits) || !absl::SimpleAtoi(parts.second, &exponent) ||
      exponent < kLeastExponent) {
    return absl::InvalidArgumentError("is not a number");
  }
  const int64_t decimals = std::ssize(mantissa.second) - exponent;
  if (decimals < 0) {
    return absl::InvalidArgumentError(
        "has an exponent, and may have lost digits; write them all out");
  }
  digits.insert(0, 1 - kLeastExponent, '0');
  const size_t point = digits.size() - decimals;
  return Assemble(digits.substr(0, point), digits.substr(point));
}

}  // namespace

absl::StatusOr<Number> ParseNumber(absl::string_view text, DecimalMark mark) {
  absl::ConsumePrefix(&text, "+");
  if (AllDigits(text)) return Assemble(text, "");
  if (text.size() > 1 && text[0] == '-' && absl::ascii_isdigit(text[1])) {
    return absl::InvalidArgumentError("is negative");
  }
  if (HasExponent(text)) return ParseWithExponent(text);
  // No-break spaces, narrow ones, and the Swiss apostrophe.
  const std::string plain = absl::StrReplaceAll(
      text, {{"\u00A0", " "}, {"\u202F", " "}, {"\u2019", "'"}});
  const std::optional<std::string> digits = Ungroup(plain);
  if (!digits.has_value()) return ParseWithFraction(plain);

  // `1.234` and `1,234` are either one and a bit, or over a thousand.
  const bool one_separator = plain.size() == digits->size() + 1;
  if (one_separator && plain.find_first_of(",.") != plain.npos) {
    if (mark == DecimalMark::kUnknown) {
      return absl::InvalidArgumentError(
          "is ambiguous; write it without a thousands separator, or with "
          "other than three decimals");
    }
    if (absl::StrContains(plain, '.')) return ParseWithFraction(plain);
  }
  return Assemble(*digits, "");
}

}  // namespace berth
