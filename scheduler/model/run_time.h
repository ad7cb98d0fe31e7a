#ifndef BERTH_SCHEDULER_MODEL_RUN_TIME_H_
#define BERTH_SCHEDULER_MODEL_RUN_TIME_H_

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>

#include "absl/time/time.h"

// How long work is expected to run. Plans count in whole seconds, so that work
// which started together is expected to end together.
namespace berth {

// A duration or, counted from the Unix epoch, a time.
using Seconds = int64_t;
inline constexpr Seconds kForever = std::numeric_limits<Seconds>::max();
// Longer estimates count as this, which keeps all sums of times small.
inline constexpr Seconds kLongestEstimate = Seconds{10} * 365 * 24 * 3600;

inline Seconds RoundUp(absl::Time time) {
  const Seconds down = absl::ToUnixSeconds(time);
  return down < kForever && time > absl::FromUnixSeconds(down) ? down + 1
                                                               : down;
}

inline Seconds EstimateOf(absl::Duration duration) {
  const auto down =
      std::clamp<Seconds>(absl::ToInt64Seconds(duration), 1, kLongestEstimate);
  return down < kLongestEstimate && duration > absl::Seconds(down) ? down + 1
                                                                   : down;
}

// The tags of an ask, or of its application. The last is for replays.
inline constexpr char kExpectedDurationTag[] = "berth.io/expected-duration";
inline constexpr char kTimeLimitTag[] = "berth.io/time-limit";
inline constexpr char kStartedTag[] = "berth.io/started";

// What the first two of those say. Both are positive.
struct StatedTimes {
  std::optional<absl::Duration> expected;
  std::optional<absl::Duration> limit;
};

// Fixed when an ask or a replay arrives, but for the last two.
struct RunTime {
  // From 1 to kLongestEstimate, and no longer than `limit`, rounded up.
  Seconds expected = 3600;
  // Whether nobody has stated `expected`.
  bool guessed = true;
  // Placeholders and foreign work have none.
  absl::Duration limit = absl::InfiniteDuration();
  // Once it is placed. For a replay, that is before Berth knew of it.
  absl::Time started;
  // When the shim was asked to stop it, or 0.
  Seconds stopping_since = 0;
};

// That placed work will last `length` from `from`.
struct Expectation {
  Seconds from = 0;
  Seconds length = 0;

  // Its end, which is after `now`. Each time that the work outlives the length,
  // that is doubled.
  Seconds EndAfter(Seconds now) const {
    Seconds doubled = length;
    while (from + doubled <= now) doubled *= 2;
    return from + doubled;
  }
  auto operator<=>(const Expectation&) const = default;
};

inline Expectation ExpectationOf(const RunTime& run_time) {
  // Kubernetes' grace period. Without this, work that is stopped at its time
  // limit would be expected to run as long again.
  constexpr Seconds kTimeToStop = 30;
  if (run_time.stopping_since != 0)
    return {.from = run_time.stopping_since, .length = kTimeToStop};
  return {.from = RoundUp(run_time.started), .length = run_time.expected};
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_RUN_TIME_H_
