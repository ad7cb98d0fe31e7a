#ifndef BERTH_SIMULATOR_TRACES_TIMES_H_
#define BERTH_SIMULATOR_TRACES_TIMES_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "simulator/traces/numbers.h"

// Errors continue a sentence about the text: "is negative".
namespace berth {

// Times on different clocks cannot be compared.
enum class TraceClock { kSeconds, kLocalDates, kZonedDates };

struct Moment {
  // Since time 0, which for dates is the Unix epoch. A date without a zone is
  // taken as UTC.
  absl::Duration time;
  TraceClock clock = TraceClock::kSeconds;
};

// Reads seconds, or a date that starts with its year: `2024-03-01T09:30:00Z`,
// `2024/03/01 9:30`.
absl::StatusOr<Moment> ParseMoment(absl::string_view text, DecimalMark mark);

// What `10:30` means.
enum class TwoFields { kAmbiguous, kMinutesAndSeconds };

// Reads seconds, `[DAYS-]HH:MM:SS`, `P1DT2H` or `1h30m`.
absl::StatusOr<absl::Duration> ParseSpan(absl::string_view text,
                                         DecimalMark mark,
                                         TwoFields two_fields);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_TIMES_H_
