#ifndef BERTH_SCHEDULER_FORECAST_FORECAST_H_
#define BERTH_SCHEDULER_FORECAST_FORECAST_H_

// When waiting work will start. A partition is copied as plain data, and the
// scheduler itself then runs on that copy, on a virtual clock: work ends as
// expected, nothing arrives, and no pool or predicate refuses anything.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/views/explain.h"

namespace berth {

enum class StartBasis : uint8_t {
  // All that ends before it has a stated duration or limit, and is within that.
  kEstimates,
  // Something that ends before it has none, has outlived it, or is being
  // stopped.
  kGuesses,
  // The forecast did not get that far, so this is the earliest start that its
  // reservation plans for.
  kReservation,
};

struct ExpectedStart {
  absl::Time time;
  StartBasis basis = StartBasis::kEstimates;
};

// What a forecast says of one ask or gang.
struct WaitForecast {
  // How many asks and gangs are before it in its leaf.
  std::optional<int64_t> ahead;
  std::optional<ExpectedStart> start;
  // When its gang is expected to time out without having been placed.
  std::optional<absl::Time> gang_timeout;

  // What to add to the message of its reason. Mostly nothing.
  std::string Caveat(absl::Time now) const;
};

struct Forecast {
  struct Waiting {
    // The asks and gangs of the applications before it in its leaf.
    int64_t ahead = 0;
    std::string first_key;
    absl::flat_hash_map<std::string, ExpectedStart> starts;
    std::optional<absl::Time> gang_timeout;
  };

  // Of the application's first pending ask, and of one of its waits. Both are
  // empty for an application that did not wait when the copy was made.
  WaitForecast Of(absl::string_view application) const;
  WaitForecast Of(absl::string_view application, const Wait& wait) const;

  // By id.
  absl::flat_hash_map<std::string, Waiting> applications;
};

// An entry is a queue, a node, an application, an allocation or an ask.
struct ForecastLimits {
  // How many entries one page copies. It splits no application.
  int64_t page = 1000;
  // The scheduler is not run if there are more nodes, allocations and asks than
  // this: in all, or in one application, whose page would be too long.
  int64_t entries = 100'000;
  int64_t entries_of_application = 10'000;
  // How many placements it runs for.
  int64_t depth = 10'000;
};

// Makes one forecast. Not thread-safe, but it may pass from thread to thread.
class Forecaster {
 public:
  explicit Forecaster(ForecastLimits limits = {});
  ~Forecaster();

  // Copies the next page, and returns whether that was the last. The partition
  // may change between pages, which can make the forecast less exact.
  bool CopyPage(const Partition& partition, absl::Time now);

  // After the last page. It reads only the copy, and stops early once
  // `may_go_on` returns false.
  Forecast Run(absl::FunctionRef<bool()> may_go_on) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_FORECAST_FORECAST_H_
