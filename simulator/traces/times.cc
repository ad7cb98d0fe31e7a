#include "simulator/traces/times.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/config/duration.h"

namespace berth {
namespace {

// The year 2286 in Unix seconds. Unix milliseconds are far above it.
constexpr int64_t kMaxSeconds = 10'000'000'000;

absl::StatusOr<absl::Duration> WithinLimit(absl::Duration time) {
  if (time < absl::ZeroDuration())
    return absl::InvalidArgumentError("is before 1970");
  if (time <= absl::Seconds(kMaxSeconds)) return time;
  return absl::InvalidArgumentError(
      absl::StrCat("is above the limit of ", kMaxSeconds, " seconds"));
}

absl::StatusOr<absl::Duration> ParseSeconds(absl::string_view text,
                                            DecimalMark mark) {
  const absl::StatusOr<Number> number = ParseNumber(text, mark);
  if (!number.ok()) return number.status();
  return WithinLimit(absl::Seconds(number->whole) +
                     absl::Nanoseconds(number->billionths));
}

// Of a few digits; 0 for a group that took no part in the match.
int Digits(absl::string_view text) {
  int value = 0;
  return absl::SimpleAtoi(text, &value) ? value : 0;
}

absl::Duration FractionOfSecond(std::string digits) {
  digits.resize(9, '0');
  return absl::Nanoseconds(Digits(digits));
}

// Neither can be part of a number.
bool HasDateMarks(absl::string_view text) {
  return absl::StrContains(text, ':') || absl::StrContains(text, '/') ||
         absl::StrContains(text, 'T') || std::ranges::count(text, '-') > 1;
}

absl::StatusOr<Moment> ParseDate(absl::string_view text) {
  const std::string date = absl::StrReplaceAll(
      absl::AsciiStrToUpper(text),
      {{"/", "-"}, {",", "."}, {"T", " "}, {"UTC", "Z"}, {"GMT", "Z"}});
  for (const char* format :
       {"%E4Y-%m-%d %H:%M:%E*S", "%E4Y-%m-%d %H:%M", "%E4Y-%m-%d",
        "%E4Y%m%d %H:%M:%E*S", "%E4Y%m%d %H:%M", "%E4Y%m%d %H%M%E*S",
        "%E4Y%m%d %H%M", "%E4Y-%m-%d %H%M%E*S", "%E4Y-%m-%d %H%M"}) {
    absl::Time time;
    const bool local = absl::ParseTime(format, date, &time, nullptr);
    if (!local &&
        !absl::ParseTime(absl::StrCat(format, " %Ez"), date, &time, nullptr))
      continue;
    const absl::StatusOr<absl::Duration> since = WithinLimit(
        absl::Trunc(time - absl::UnixEpoch(), absl::Nanoseconds(1)));
    if (!since.ok()) return since.status();
    return Moment{*since,
                  local ? TraceClock::kLocalDates : TraceClock::kZonedDates};
  }
  return absl::InvalidArgumentError(
      "is not a time with one meaning; write seconds, or a day of the calendar "
      "with its year first, as in 2024-03-01T09:30:00");
}

absl::Status NotASpan() {
  return absl::InvalidArgumentError(
      "is not a duration; write seconds, or as in 2-03:30:00, PT1H30M or 90m");
}

// absl::ParseTime() reads times of day, whose hours end at 23.
absl::StatusOr<absl::Duration> ParseColons(absl::string_view text,
                                           TwoFields two_fields) {
  static const re2::LazyRE2 kColons = {
      R"((?:(\d{1,6})(?:-| days?,? ))?(?:(\d{1,7}):)?([0-5]?\d):([0-5]\d)(?:[.,](\d+))?)"};
  std::string days, hours, minutes, seconds, fraction;
  if (!RE2::FullMatch({text.data(), text.size()}, *kColons, &days, &hours,
                      &minutes, &seconds, &fraction)) {
    return NotASpan();
  }
  if (hours.empty() && two_fields == TwoFields::kAmbiguous) {
    return absl::InvalidArgumentError(
        "could be hours and minutes, or minutes and seconds; write HH:MM:SS");
  }
  return WithinLimit(absl::Hours(24 * Digits(days) + Digits(hours)) +
                     absl::Minutes(Digits(minutes)) +
                     absl::Seconds(Digits(seconds)) +
                     FractionOfSecond(fraction));
}

// Months and years have no fixed length, so they are not among the units.
absl::StatusOr<absl::Duration> ParseUnits(absl::string_view text) {
  static const re2::LazyRE2 kIso = {
      R"(P(?:(\d{1,6})D)?(?:T((?:[\d.]+H)?(?:[\d.]+M)?(?:[\d.]+S)?))?)"};
  static const re2::LazyRE2 kPlain = {
      R"((?:(\d{1,6}) ?d ?)?((?:[\d.]+ ?(?:h|ms|m|s) ?)*))"};
  std::string days, rest;
  if (!RE2::FullMatch({text.data(), text.size()},
                      text.front() == 'P' ? *kIso : *kPlain, &days, &rest) ||
      (days.empty() && rest.empty())) {
    return NotASpan();
  }
  std::erase(rest, ' ');
  const std::optional<absl::Duration> time =
      ParseLongDuration(rest.empty() ? "0" : absl::AsciiStrToLower(rest));
  if (!time.has_value()) return NotASpan();
  return WithinLimit(absl::Hours(24 * Digits(days)) + *time);
}

}  // namespace

absl::StatusOr<Moment> ParseMoment(absl::string_view text, DecimalMark mark) {
  if (HasDateMarks(text)) return ParseDate(text);
  const absl::StatusOr<absl::Duration> time = ParseSeconds(text, mark);
  if (!time.ok()) return time.status();
  return Moment{.time = *time};
}

absl::StatusOr<absl::Duration> ParseSpan(absl::string_view text,
                                         DecimalMark mark,
                                         TwoFields two_fields) {
  if (absl::StrContains(text, ':')) return ParseColons(text, two_fields);
  if (!text.empty() && absl::ascii_isalpha(text.back()))
    return ParseUnits(text);
  return ParseSeconds(text, mark);
}

}  // namespace berth
