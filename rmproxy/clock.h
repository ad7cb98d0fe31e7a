#ifndef BERTH_RMPROXY_CLOCK_H_
#define BERTH_RMPROXY_CLOCK_H_

#include <stop_token>

#include "absl/time/time.h"

// The wall clock can be stepped at any moment, by NTP or by hand. So every
// time inside the server is in "steady time", which starts at the time of day
// and from then on only counts what has elapsed. Times are converted where they
// enter and leave the process. Until the first step, both are the same.
//
// All of this is thread-safe.
namespace berth {

// Never goes backwards, and never jumps.
absl::Time SteadyNow();

// For showing a time: what the wall clock, as it is set now, calls it.
absl::Time ToWallTime(absl::Time steady);

// For a creation time that a shim has sent.
absl::Time FromWallTime(absl::Time wall);

// What to add to a steady time before it is stored, or compared with the times
// of other processes. It leaves out a step that may yet be taken back.
absl::Duration LastingClockSteps();

// Waits that long, and returns true; or returns false once a stop is requested.
// Abseil's timed waits would last an hour more if the clock went back an hour.
bool SleepUnlessStopped(absl::Duration duration, const std::stop_token& stop);

// Follows how far the wall clock is ahead of steady time. The functions above
// share one; it is public for tests.
class ClockSteps {
 public:
  // A step that has stood for this long is a correction, not a glitch.
  static constexpr absl::Duration kLastsAfter = absl::Seconds(10);

  // Takes a reading of both clocks.
  void Observe(absl::Time steady, absl::Time wall);

  absl::Duration current() const { return current_; }
  absl::Duration lasting() const { return lasting_; }
  absl::Time FromWallTime(absl::Time wall) const;

 private:
  absl::Duration current_;
  absl::Duration lasting_;
  absl::Time changed_;
  absl::Time observed_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_CLOCK_H_
