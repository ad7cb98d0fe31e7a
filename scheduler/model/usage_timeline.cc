#include "scheduler/model/usage_timeline.h"

#include <algorithm>

namespace berth {

void UsageTimeline::Add(TypeId type, int64_t amount, Expectation expectation,
                        int sign) {
  const auto entry =
      amounts_.try_emplace({type, expectation.EndAfter(now_), expectation})
          .first;
  entry->second += sign * amount;
  if (entry->second == 0) amounts_.erase(entry);
}

void UsageTimeline::AdvanceTo(Seconds now) {
  if (now <= now_) return;
  now_ = now;
  for (auto at = amounts_.begin(); at != amounts_.end();) {
    const auto [type, end, expectation] = at->first;
    if (end > now) {
      at = amounts_.lower_bound({type, kForever, {}});
      continue;
    }
    const int64_t amount = amounts_.extract(at).mapped();
    Add(type, amount, expectation, 1);
    at = amounts_.lower_bound({type, end, expectation});
  }
}

Seconds UsageTimeline::TimeToFree(TypeId type, int64_t amount, Seconds now) {
  AdvanceTo(now);
  Seconds time = now;
  for (auto at = amounts_.lower_bound({type, now, {}}); amount > 0; ++at) {
    if (at == amounts_.end() || std::get<TypeId>(at->first) != type)
      return kForever;
    time = std::get<Seconds>(at->first);
    amount -= at->second;
  }
  return time;
}

int64_t UsageTimeline::FreedBy(TypeId type, Seconds time, int64_t most,
                               Seconds now) {
  AdvanceTo(now);
  int64_t freed = 0;
  for (auto at = amounts_.lower_bound({type, now, {}});
       freed < most && at != amounts_.end() &&
       std::get<TypeId>(at->first) == type &&
       std::get<Seconds>(at->first) <= time;
       ++at)
    freed += at->second;
  return std::min(freed, most);
}

}  // namespace berth
