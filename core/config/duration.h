#ifndef BERTH_CORE_CONFIG_DURATION_H_
#define BERTH_CORE_CONFIG_DURATION_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace berth {

// Reads a duration as Go writes it: `500ms`, `1.5h`, `1m30s`. Like Go, it
// refuses one that does not fit in 64 bits of nanoseconds.
std::optional<absl::Duration> ParseGoDuration(absl::string_view text);

// The same without that limit. It may be infinite.
std::optional<absl::Duration> ParseLongDuration(absl::string_view text);

// A positive one of those that may begin with days or weeks: `7d`, `2w`,
// `1d12h`.
std::optional<absl::Duration> ParseAge(absl::string_view text);

// Reads an age, which counts back from `now`; or a date such as `2027-01-31`,
// with or without a time such as `03:00` and an offset. Without an offset it is
// in `zone`.
std::optional<absl::Time> ParseTimeOrAge(absl::string_view text, absl::Time now,
                                         absl::TimeZone zone);

}  // namespace berth

#endif  // BERTH_CORE_CONFIG_DURATION_H_
