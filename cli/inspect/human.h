#ifndef BERTH_CLI_INSPECT_HUMAN_H_
#define BERTH_CLI_INSPECT_HUMAN_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "cli/json_view.h"

// Amounts, times and emphasis for people to read. The numbers are rounded.

namespace berth {

// `-` in place of an empty text, so that no cell of a table is blank.
std::string OrDash(const std::string& text);

// `1.5Gi` of memory, `0.5` cores, `12` of anything else.
std::string HumanAmount(absl::string_view type, int64_t amount);
// `memory=1.5Gi,vcore=2` from a map of amounts, or `-`.
std::string HumanResource(JsonView resource);
// `vcore=3/8`, for each type of either map, or `-`.
std::string UsedOf(JsonView used, JsonView all);
// `3m12s`: the two largest units. A negative duration is `0s`.
std::string HumanDuration(absl::Duration duration);
// How long ago a time in Unix nanoseconds was, or `-` if it is absent.
std::string HumanAge(JsonView time);
// The same as a local date and time.
std::string HumanTime(JsonView time);
// How long until a wait or an application is expected to start: `2h0m`, or
// `~2h0m` unless that rests on stated durations alone. Empty if it is unknown.
std::string HumanStart(JsonView waiting);

// Whether standard output is a terminal that wants escape sequences.
bool IsFancyTerminal();
// `text` in bold on such a terminal, and else as it is.
std::string Bold(const std::string& text);
// Likewise in yellow.
std::string Notable(const std::string& text);

}  // namespace berth

#endif  // BERTH_CLI_INSPECT_HUMAN_H_
