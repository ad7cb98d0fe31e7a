#include "quota/watchdog.h"

#include <vector>

#include "absl/strings/str_cat.h"

namespace berth {

void Watchdog::Watch(std::weak_ptr<Watched> call) {
  const std::lock_guard lock(mutex_);
  while (!calls_.empty() && calls_.front().second.expired()) calls_.pop_front();
  calls_.emplace_back(executor_.Now() + timeout_, std::move(call));
  if (!std::exchange(awake_, true)) executor_.Post([this] { Bark(); });
}

void Watchdog::Bark() {
  std::vector<std::shared_ptr<Watched>> late;
  {
    const std::lock_guard lock(mutex_);
    const absl::Time now = executor_.Now();
    for (; !calls_.empty() && calls_.front().first <= now; calls_.pop_front()) {
      if (auto call = calls_.front().second.lock())
        late.push_back(std::move(call));
    }
    awake_ = !calls_.empty();
    if (awake_) executor_.SetTimer(calls_.front().first, [this] { Bark(); });
  }
  for (const std::shared_ptr<Watched>& call : late) {
    call->Fail(absl::UnavailableError(
        absl::StrCat("the store gave no answer within the store.timeout of ",
                     absl::FormatDuration(timeout_))));
  }
}

}  // namespace berth
