#include "admin/routes/forecasts.h"

#include <algorithm>

namespace berth {
namespace {

constexpr absl::Duration kLongestRun = absl::Seconds(1);
// A forecast is kept for this many times as long as it took, which bounds the
// share of a core that forecasts can use.
constexpr int kKeptFor = 10;
// One that took a single page and fewer turns than this is never kept, so that
// a small cluster always gets a fresh answer.
constexpr int64_t kFewTurns = 5000;

const char* BasisName(StartBasis basis) {
  if (basis == StartBasis::kEstimates) return "estimates";
  return basis == StartBasis::kGuesses ? "guesses" : "reservation";
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Forecast>> Forecasts::Get(
    PartitionReader& reader) {
  std::string name;
  absl::Status fault = reader.Read([&](const Partition& partition) {
    name = IdentityOf(partition).qualified_name;
  });
  if (!fault.ok()) return fault;

  const std::scoped_lock lock(mutex_);
  const absl::Time start = clock_();
  absl::erase_if(
      kept_, [&](const auto& entry) { return entry.second.until <= start; });
  if (const auto found = kept_.find(name); found != kept_.end())
    return found->second.forecast;

  Forecaster forecaster;
  int64_t pages = 0;
  for (bool done = false; !done; ++pages) {
    fault = reader.Read([&](const Partition& partition) {
      done = forecaster.CopyPage(partition, SteadyNow());
    });
    if (!fault.ok()) return fault;
  }
  int64_t turns = 0;
  const absl::Time deadline = clock_() + kLongestRun;
  auto forecast = std::make_shared<const Forecast>(forecaster.Run([&] {
    ++turns;
    return clock_() < deadline;
  }));
  const absl::Time end = clock_();
  if (pages > 1 || turns >= kFewTurns || end >= deadline)
    kept_[name] = {.forecast = forecast,
                   .until = end + kKeptFor * (end - start)};
  return forecast;
}

void SetForecast(JsonObject& json, const WaitForecast& forecast,
                 absl::Time now) {
  if (forecast.ahead.has_value()) json.Always("ahead", *forecast.ahead);
  if (!forecast.start.has_value()) return;
  const absl::Duration left =
      absl::Ceil(forecast.start->time - now, absl::Seconds(1));
  json.Always("expectedStartSeconds",
              std::max<int64_t>(absl::ToInt64Seconds(left), 0));
  json.Always("expectedStartBasis", BasisName(forecast.start->basis));
}

}  // namespace berth
