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

}  // namespace berth

#endif  // BERTH_CORE_CONFIG_DURATION_H_
