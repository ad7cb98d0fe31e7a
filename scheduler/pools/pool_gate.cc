#include "scheduler/pools/pool_gate.h"

#include <algorithm>

namespace berth {
namespace {

constexpr int64_t kRetriesPerPool = 64;
constexpr int64_t kRetriesPerCap = 8;

}  // namespace

PoolGate::PoolGate(int64_t quota)
    : most_(std::max(quota, kRetriesPerPool)), credits_(most_) {}

const PoolGate::Cap* PoolGate::FindCap(const TokenScope& scope) const {
  if (caps_.empty()) return nullptr;
  const auto found = caps_.find({scope.project, scope.domain});
  return found == caps_.end() ? nullptr : &found->second;
}

PoolGate::Cap* PoolGate::FindCap(const TokenScope& scope) {
  return const_cast<Cap*>(std::as_const(*this).FindCap(scope));
}

bool PoolGate::HasCredit(const TokenScope& scope) const {
  const Cap* cap = FindCap(scope);
  return credits_ > 0 && (cap == nullptr || cap->credits + freed_ > 0);
}

std::optional<TokenVerdict> PoolGate::RefusalOf(const TokenScope& scope) const {
  const Cap* cap = FindCap(scope);
  return refusal_.has_value() || cap == nullptr ? refusal_ : cap->refusal;
}

int64_t PoolGate::Spend(const TokenScope& scope, bool all) {
  credits_ =
      all && refusal_.has_value() ? 0 : std::max<int64_t>(credits_ - 1, 0);
  if (Cap* cap = FindCap(scope)) {
    cap->credits = all ? -freed_ : std::max(cap->credits - 1, -freed_);
    cap->used = true;
  }
  return freed_;
}

bool PoolGate::NoteVerdict(const TokenScope& scope, TokenVerdict verdict,
                           int64_t spent_at) {
  // A refusal says nothing of the tokens that were freed after its request.
  if (verdict == TokenVerdict::kPoolFull ||
      verdict == TokenVerdict::kStoreDown) {
    refusal_ = verdict;
    credits_ = std::min(credits_, freed_ - spent_at);
    return credits_ > 0;
  }

  refusal_.reset();
  const bool granted = verdict == TokenVerdict::kGranted;
  credits_ = std::min(credits_ + (granted ? 2 : 1), most_);
  if (!granted) {
    const Cap* known = FindCap(scope);
    caps_[{scope.project, scope.domain}] = {
        .credits = std::min(known == nullptr ? 0 : known->credits, -spent_at),
        .refusal = verdict};
  } else if (Cap* cap = FindCap(scope)) {
    cap->credits += 2;
    cap->refusal.reset();
  }
  return true;
}

void PoolGate::NoteFreed(int64_t count) {
  freed_ += count;
  credits_ = std::min(credits_ + count, most_);
}

bool PoolGate::Refill(absl::Time now) {
  if (now < next_refill_) return false;
  next_refill_ = now + kRetryInterval;
  credits_ = std::max(credits_, kRetriesPerPool);
  std::erase_if(caps_, [](const auto& entry) { return !entry.second.used; });
  for (auto& [scope, cap] : caps_) {
    cap.credits = kRetriesPerCap - freed_;
    cap.used = false;
  }
  return true;
}

}  // namespace berth
