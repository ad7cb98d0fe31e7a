// ParseGoDuration() against Go's grammar, worked out in floating point.

#include <re2/re2.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>

#include "core/config/duration.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace fuzz {
namespace {

// In nanoseconds, however many.
std::optional<long double> PlainDuration(absl::string_view text) {
  static const RE2 term(R"(([0-9]+\.?[0-9]*|\.[0-9]+)([^0-9.]+))", RE2::Latin1);
  static const std::map<std::string, long double> units = {
      {"ns", 1},   {"us", 1e3}, {"\u00b5s", 1e3}, {"\u03bcs", 1e3},
      {"ms", 1e6}, {"s", 1e9},  {"m", 60e9},      {"h", 3600e9}};
  re2::StringPiece rest(text.data(), text.size());
  const bool negative = rest.starts_with("-");
  if (negative || rest.starts_with("+")) rest.remove_prefix(1);
  if (rest == "0") return 0;
  long double sum = 0;
  do {
    std::string number;
    std::string unit;
    if (!RE2::Consume(&rest, term, &number, &unit) || !units.contains(unit))
      return std::nullopt;
    sum += std::strtold(number.c_str(), nullptr) * units.at(unit);
  } while (!rest.empty());
  return negative ? -sum : sum;
}

void CheckDuration(absl::string_view text) {
  const std::optional<absl::Duration> read = ParseGoDuration(text);
  const std::optional<long double> plain = PlainDuration(text);
  // Each term may lose a fraction of a nanosecond.
  const auto slack = static_cast<long double>(text.size());
  if (!read.has_value()) {
    return Require(!plain.has_value() || std::abs(*plain) > 0x1p63L - slack,
                   "a duration of Go's is accepted");
  }
  const std::string written = absl::FormatDuration(*read);
  Require(plain.has_value(), "only Go's grammar is accepted", written);
  Require(std::abs(*plain - absl::ToInt64Nanoseconds(*read)) <= slack,
          "a duration is the sum of its terms", written);
  Require(ParseGoDuration(written) == read, "a duration reads back", written);
}

}  // namespace
}  // namespace fuzz

FuzzTarget DurationsTarget() {
  return {.check = fuzz::CheckDuration,
          .seeds = {"0", "500ms", "1.5h", "-1m30s", "+.5us3ns", "7\u00b5s",
                    "2562047h47m16.854775807s", "inf", "3d"},
          .words = {"ns", "us", "\u00b5s", "\u03bcs", "ms", "h", ".",
                    "0000000000", "9223372036854775807", "inf"}};
}

}  // namespace berth
