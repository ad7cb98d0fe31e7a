#ifndef BERTH_ADMIN_ROUTES_FORECASTS_H_
#define BERTH_ADMIN_ROUTES_FORECASTS_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "admin/json/json.h"
#include "admin/routes/partition_reader.h"
#include "rmproxy/clock.h"
#include "scheduler/forecast/forecast.h"

namespace berth {

// Makes forecasts when they are asked for, on the caller's thread and one at a
// time. Requests share those that are costly. Thread-safe.
class Forecasts {
 public:
  // `clock` times the forecasts.
  explicit Forecasts(std::function<absl::Time()> clock = SteadyNow)
      : clock_(std::move(clock)) {}

  // For `reader`'s partition. NOT_FOUND if there is none.
  absl::StatusOr<std::shared_ptr<const Forecast>> Get(PartitionReader& reader);

 private:
  struct Kept {
    std::shared_ptr<const Forecast> forecast;
    absl::Time until;
  };

  std::function<absl::Time()> clock_;
  std::mutex mutex_;
  // By the partition's qualified name.
  absl::flat_hash_map<std::string, Kept> kept_;
};

// Adds `ahead`, `expectedStartSeconds` and `expectedStartBasis`, where known.
void SetForecast(JsonObject& json, const WaitForecast& forecast,
                 absl::Time now);

}  // namespace berth

#endif  // BERTH_ADMIN_ROUTES_FORECASTS_H_
