#include "core/config/duration.h"

#include <cstdint>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace berth {

namespace {

// Abseil multiplies a fraction's digits by the unit before it divides, which
// overflows for hours from 16 digits on. Those are below a nanosecond.
std::string CutFractions(absl::string_view text) {
  constexpr size_t kMostDigits = 15;
  std::string cut;
  size_t room = SIZE_MAX;
  for (const char c : text) {
    if (!absl::ascii_isdigit(c)) {
      room = c == '.' ? kMostDigits : SIZE_MAX;
    } else if (room == 0) {
      continue;
    } else {
      --room;
    }
    cut += c;
  }
  return cut;
}

}  // namespace

std::optional<absl::Duration> ParseLongDuration(absl::string_view text) {
  // Abseil has Go's grammar, but no micro sign or mu.
  absl::Duration duration;
  if (text.find('\0') != absl::string_view::npos ||
      !absl::ParseDuration(
          absl::StrReplaceAll(CutFractions(text),
                              {{"\u00b5", "u"}, {"\u03bc", "u"}}),
          &duration)) {
    return std::nullopt;
  }
  return absl::Trunc(duration, absl::Nanoseconds(1));
}

std::optional<absl::Duration> ParseGoDuration(absl::string_view text) {
  const absl::Duration longest =
      absl::Nanoseconds(std::numeric_limits<int64_t>::max());
  const std::optional<absl::Duration> duration = ParseLongDuration(text);
  if (duration.has_value() && absl::AbsDuration(*duration) > longest)
    return std::nullopt;
  return duration;
}

}  // namespace berth
