#include "core/config/duration.h"

#include <cstdint>
#include <limits>

#include "absl/strings/str_replace.h"

namespace berth {

std::optional<absl::Duration> ParseGoDuration(absl::string_view text) {
  // Abseil has Go's grammar, but no micro sign or mu, and a wider range.
  const absl::Duration longest =
      absl::Nanoseconds(std::numeric_limits<int64_t>::max());
  absl::Duration duration;
  if (text.find('\0') != absl::string_view::npos ||
      !absl::ParseDuration(
          absl::StrReplaceAll(text, {{"\u00b5", "u"}, {"\u03bc", "u"}}),
          &duration) ||
      absl::AbsDuration(duration) > longest) {
    return std::nullopt;
  }
  return absl::Trunc(duration, absl::Nanoseconds(1));
}

}  // namespace berth
