#include "scheduler/forecast/forecast.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scheduler/books/backlog/order.h"
#include "scheduler/forecast/play.h"
#include "scheduler/forecast/snapshot.h"

namespace berth {
namespace {

void CountAhead(const LeafCopy& leaf, Forecast& forecast) {
  std::vector<const WaiterCopy*> waiters;
  waiters.reserve(leaf.waiters.size());
  for (const WaiterCopy& waiter : leaf.waiters) waiters.push_back(&waiter);
  const ApplicationOrder order{leaf.policy};
  std::ranges::sort(waiters, [&](const WaiterCopy* a, const WaiterCopy* b) {
    return order.Before(a->rank, a->user_share, b->rank, b->user_share);
  });
  int64_t ahead = 0;
  for (const WaiterCopy* waiter : waiters) {
    forecast.applications[waiter->id] = {.ahead = ahead,
                                         .first_key = waiter->first_key};
    ahead += waiter->asks;
  }
}

void AddBookedStarts(const LeafCopy& leaf, Forecast& forecast) {
  for (const WaiterCopy& waiter : leaf.waiters) {
    for (const auto& [key, start] : waiter.booked) {
      forecast.applications[waiter.id].starts.try_emplace(
          key, ExpectedStart{.time = absl::FromUnixSeconds(start),
                             .basis = StartBasis::kReservation});
    }
  }
}

WaitForecast ForKey(const Forecast::Waiting& waiting, absl::string_view key) {
  const auto start = waiting.starts.find(key);
  if (start == waiting.starts.end())
    return {.ahead = waiting.ahead, .gang_timeout = waiting.gang_timeout};
  return {.ahead = waiting.ahead, .start = start->second};
}

}  // namespace

std::string WaitForecast::Caveat(absl::Time now) const {
  if (gang_timeout.has_value()) {
    return absl::StrCat("; its gang is expected to time out first, in ",
                        absl::FormatDuration(absl::Ceil(
                            std::max(*gang_timeout - now, absl::Duration()),
                            absl::Seconds(1))));
  }
  if (!start.has_value() || start->basis == StartBasis::kEstimates) return "";
  return start->basis == StartBasis::kGuesses
             ? "; its expected start rests on guesses, since some work states "
               "no duration, has outlived it or is being stopped"
             : "; its expected start is the earliest that its reservation "
               "plans for, which may rest on guesses";
}

WaitForecast Forecast::Of(absl::string_view application) const {
  const auto found = applications.find(application);
  if (found == applications.end()) return {};
  return ForKey(found->second, found->second.first_key);
}

WaitForecast Forecast::Of(absl::string_view application,
                          const Wait& wait) const {
  if (!wait.ahead_in_application.has_value()) return {.ahead = 0};
  const auto found = applications.find(application);
  if (found == applications.end()) return {};
  WaitForecast forecast = ForKey(found->second, wait.keys.front());
  forecast.ahead = found->second.ahead + *wait.ahead_in_application;
  return forecast;
}

struct Forecaster::State {
  ForecastLimits limits;
  SnapshotTaker taker{limits};
};

Forecaster::Forecaster(ForecastLimits limits)
    : state_(std::make_unique<State>(limits)) {}
Forecaster::~Forecaster() = default;

bool Forecaster::CopyPage(const Partition& partition, absl::Time now) {
  return state_->taker.CopyPage(partition, now);
}

Forecast Forecaster::Run(absl::FunctionRef<bool()> may_go_on) const {
  const Snapshot& snapshot = state_->taker.snapshot();
  Forecast forecast;
  for (const LeafCopy& leaf : snapshot.leaves) CountAhead(leaf, forecast);
  if (forecast.applications.empty()) return forecast;
  if (!snapshot.has_books() ||
      !PlayForward(*snapshot.books, snapshot.time, state_->limits.depth,
                   may_go_on, forecast)) {
    for (const LeafCopy& leaf : snapshot.leaves)
      AddBookedStarts(leaf, forecast);
  }
  return forecast;
}

}  // namespace berth
