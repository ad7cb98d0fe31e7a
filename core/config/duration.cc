#include "core/config/duration.h"

#include <cstdint>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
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

std::optional<absl::Duration> ParseAge(absl::string_view text) {
  const size_t unit = text.find_first_of("dw");
  std::optional<absl::Duration> age = ParseGoDuration(text);
  if (unit != absl::string_view::npos) {
    const absl::string_view rest = text.substr(unit + 1);
    const std::optional<absl::Duration> hours =
        ParseGoDuration(absl::StrCat(text.substr(0, unit), "h"));
    const std::optional<absl::Duration> more =
        rest.empty() ? absl::ZeroDuration() : ParseGoDuration(rest);
    if (text.find_first_not_of("0123456789.") != unit || !hours.has_value() ||
        !(more >= absl::ZeroDuration()))
      return std::nullopt;
    age = *hours * (text[unit] == 'w' ? 7 * 24 : 24) + *more;
  }
  return age > absl::ZeroDuration() && age < absl::Hours(200 * 365 * 24)
             ? age
             : std::nullopt;
}

std::optional<absl::Time> ParseTimeOrAge(absl::string_view text, absl::Time now,
                                         absl::TimeZone zone) {
  if (const std::optional<absl::Duration> age = ParseAge(text))
    return now - *age;
  const std::string spaced =
      absl::StrReplaceAll(text, {{"T", " "}, {"/", "-"}});
  for (const char* format :
       {"%E4Y-%m-%d", "%E4Y-%m-%d %H:%M", "%E4Y-%m-%d %H:%M:%E*S",
        "%E4Y-%m-%d %H:%M %Ez", "%E4Y-%m-%d %H:%M:%E*S %Ez"}) {
    // Abseil also reads the words for its two infinities.
    if (absl::Time time;
        absl::ParseTime(format, spaced, zone, &time, nullptr) &&
        absl::AbsDuration(time - now) != absl::InfiniteDuration())
      return time;
  }
  return std::nullopt;
}

}  // namespace berth
