#include "rmproxy/clock.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace berth {
namespace {

template <typename Clock>
absl::Time ReadClock() {
  return absl::UnixEpoch() + absl::FromChrono(Clock::now().time_since_epoch());
}

ClockSteps ObserveClocks() {
  static std::mutex mutex;
  static ClockSteps steps;
  const std::lock_guard lock(mutex);
  const absl::Time steady = SteadyNow();
  const absl::Time wall = ReadClock<std::chrono::system_clock>();
  // A thread that was suspended between the two readings would see a step.
  if (SteadyNow() - steady < absl::Milliseconds(100))
    steps.Observe(steady, wall);
  return steps;
}

}  // namespace

absl::Time SteadyNow() {
  static const absl::Duration offset = [] {
    const absl::Time steady = ReadClock<std::chrono::steady_clock>();
    return ReadClock<std::chrono::system_clock>() - steady;
  }();
  return ReadClock<std::chrono::steady_clock>() + offset;
}

absl::Time ToWallTime(absl::Time steady) {
  return steady + ObserveClocks().current();
}

absl::Time FromWallTime(absl::Time wall) {
  return ObserveClocks().FromWallTime(wall);
}

absl::Duration LastingClockSteps() { return ObserveClocks().lasting(); }

bool SleepUnlessStopped(absl::Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  // An infinite duration would overflow.
  std::condition_variable_any().wait_for(
      lock, stop,
      absl::ToChronoNanoseconds(std::min(duration, absl::Hours(1'000'000))),
      [] { return false; });
  return !stop.stop_requested();
}

void ClockSteps::Observe(absl::Time steady, absl::Time wall) {
  // In whole seconds, so that equal creation times stay equal when converted.
  const absl::Duration ahead =
      absl::Floor(wall - steady + absl::Milliseconds(500), absl::Seconds(1));
  observed_ = steady;
  if (ahead != current_) {
    current_ = ahead;
    changed_ = steady;
  } else if (steady - changed_ >= kLastsAfter) {
    lasting_ = current_;
  }
}

// Just after a step, nobody knows whether the shim's clock took it too. Too
// great an age would preempt work or fail a gang, so this takes the younger
// reading, unless that lies in the future.
absl::Time ClockSteps::FromWallTime(absl::Time wall) const {
  const absl::Time older = wall - std::max(current_, lasting_);
  const absl::Time younger = wall - std::min(current_, lasting_);
  return younger <= observed_ + kLastsAfter ? younger : older;
}

}  // namespace berth
