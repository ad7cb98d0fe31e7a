#include "quota/store_health.h"

#include <spdlog/spdlog.h>

namespace berth {

void FailureLog::Note(const absl::Status& outcome, absl::Time now) {
  if (outcome.ok()) {
    if (std::exchange(owes_recovery_, false))
      spdlog::info("{}: the store answers again", user_);
  } else if (now - logged_ >= absl::Minutes(1)) {
    spdlog::error("{}: {}", user_, std::string(outcome.message()));
    logged_ = now;
    owes_recovery_ = true;
  }
}

void StoreHealth::Note(const absl::Status& outcome) {
  constexpr absl::Duration kReconnectAfter = absl::Milliseconds(200);
  log_.Note(outcome, worker_.Now());
  if (outcome.ok() || store_.connected()) return;
  refuse_(outcome);
  worker_.SetTimer(worker_.Now() + kReconnectAfter, [this] {
    const absl::Status fault = store_.Connect();
    if (fault.ok()) refuse_(absl::OkStatus());
    Note(fault);
  });
}

}  // namespace berth
