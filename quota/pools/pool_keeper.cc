#include "quota/pools/pool_keeper.h"

#include <algorithm>
#include <utility>

namespace berth {
namespace {

constexpr absl::Duration kSweepEvery = absl::Seconds(10);
constexpr absl::Duration kRetryAfter = absl::Milliseconds(500);

TokenVerdict VerdictOf(const absl::StatusOr<TokenResult>& result) {
  if (!result.ok()) return TokenVerdict::kStoreDown;
  switch (result->limit) {
    case TokenLimit::kPool:
      return TokenVerdict::kPoolFull;
    case TokenLimit::kProject:
      return TokenVerdict::kProjectFull;
    case TokenLimit::kDomain:
      return TokenVerdict::kDomainFull;
    case TokenLimit::kNone:
      break;
  }
  return TokenVerdict::kGranted;
}

}  // namespace

PoolKeeper::PoolKeeper(TokenPools& pools, Executor& executor,
                       absl::Duration lease)
    : pools_(pools), executor_(executor), lease_(lease) {
  executor_.Post([this] { Tick(); });
}

void PoolKeeper::Acquire(const std::string& rm, AskToken token,
                         std::function<void(TokenVerdict)> done) {
  executor_.Post([this, rm, token = std::move(token), done = std::move(done)] {
    Begin(rm, token, Aim::kAcquire, done);
  });
}

void PoolKeeper::Restore(const std::string& rm, AskToken token) {
  BeginCounted(rm, std::move(token), Aim::kKeep);
}

void PoolKeeper::Release(const std::string& rm, AskToken token) {
  BeginCounted(rm, std::move(token), Aim::kRelease);
}

bool PoolKeeper::IsBehind(const std::string& rm) {
  const std::lock_guard lock(mutex_);
  const auto found = unanswered_.find(rm);
  return found != unanswered_.end() && found->second >= kMostUnanswered;
}

void PoolKeeper::BeginCounted(const std::string& rm, AskToken token, Aim aim) {
  {
    const std::lock_guard lock(mutex_);
    ++unanswered_[rm];
  }
  executor_.Post([this, rm, token = std::move(token), aim] {
    Begin(rm, token, aim, [this, rm](TokenVerdict /*verdict*/) {
      const std::lock_guard lock(mutex_);
      if (--unanswered_[rm] == 0) unanswered_.erase(rm);
    });
  });
}

void PoolKeeper::SetRenewing(const std::string& rm, bool renewing) {
  executor_.Post([this, rm, renewing] {
    if (!renewing) {
      paused_.insert(rm);
      return;
    }
    paused_.erase(rm);
    for (auto& [token, intent] : intents_) {
      if (intent.rm == rm && IsRenewed(intent)) Send(token, intent);
    }
  });
}

void PoolKeeper::Forget(const std::string& rm) {
  executor_.Post([this, rm] {
    paused_.erase(rm);
    absl::erase_if(intents_, [&](const auto& entry) {
      return entry.second.rm == rm && entry.second.aim != Aim::kRelease;
    });
  });
}

void PoolKeeper::SetListener(FreedListener listener) {
  pools_.SetListener(std::move(listener));
}

// The last intent replaces a release that is still owed: the token that was to
// be given back and taken again is simply kept.
void PoolKeeper::Begin(const std::string& rm, const AskToken& token, Aim aim,
                       std::function<void(TokenVerdict)> done) {
  Intent& intent = intents_[token];
  // The placements of a counted ask share a token. If one has it, it stays kept
  // whatever the answer for another.
  const bool joins =
      intent.serial != 0 && intent.aim != Aim::kRelease && aim == Aim::kAcquire;
  if (!joins) intent = {.aim = aim, .first_serial = serials_ + 1};
  intent.rm = rm;
  Send(token, intent, std::move(done));
}

void PoolKeeper::Send(const AskToken& token, Intent& intent,
                      std::function<void(TokenVerdict)> done) {
  owed_.erase(token);
  intent.serial = ++serials_;
  const PoolRequest request{.pool = token.pool,
                            .project = token.project,
                            .domain = token.domain,
                            .execution = "berth",
                            .name = token.name,
                            .ttl = lease_,
                            .of_ask = true};
  Done<TokenResult> settle =
      [this, token, serial = intent.serial,
       done = std::move(done)](const absl::StatusOr<TokenResult>& result) {
        const TokenVerdict verdict = VerdictOf(result);
        executor_.Post(
            [this, token, serial, verdict] { Settle(token, serial, verdict); });
        if (done) done(verdict);
      };
  switch (intent.aim) {
    case Aim::kAcquire:
      return pools_.Allocate(request, std::move(settle));
    case Aim::kKeep:
      return pools_.Keep(request, std::move(settle));
    case Aim::kRelease:
      return pools_.Release(request, std::move(settle));
  }
}

void PoolKeeper::Settle(const AskToken& token, uint64_t serial,
                        TokenVerdict verdict) {
  const auto found = intents_.find(token);
  if (found == intents_.end() || serial < found->second.first_serial) return;
  Aim& aim = found->second.aim;
  if (aim == Aim::kAcquire && verdict == TokenVerdict::kGranted)
    aim = Aim::kKeep;
  if (found->second.serial != serial) return;
  const bool retry =
      aim == Aim::kKeep || (aim == Aim::kRelease && owed_.size() < kMostOwed);
  if (verdict == TokenVerdict::kStoreDown && retry) {
    owed_.insert(token);
    next_retry_ = std::min(next_retry_, executor_.Now() + kRetryAfter);
    SetTimer();
  } else if (verdict != TokenVerdict::kGranted || aim == Aim::kRelease) {
    intents_.erase(found);
  }
}

bool PoolKeeper::IsRenewed(const Intent& intent) const {
  return intent.aim == Aim::kKeep && !paused_.contains(intent.rm);
}

void PoolKeeper::Tick() {
  const absl::Time now = executor_.Now();

  if (now >= next_renewal_) {
    next_renewal_ = now + lease_ / 3;
    for (auto& [token, intent] : intents_) {
      if (IsRenewed(intent)) Send(token, intent);
    }
  }
  if (now >= next_retry_) {
    next_retry_ = absl::InfiniteFuture();
    Repay();
  }
  if (now >= next_sweep_) {
    next_sweep_ = now + kSweepEvery;
    pools_.Sweep([](const auto& /*statuses*/) {});
  }
  SetTimer();
}

void PoolKeeper::Repay() {
  for (const AskToken& token : std::exchange(owed_, {})) {
    const auto found = intents_.find(token);
    if (found == intents_.end()) continue;
    Intent& intent = found->second;
    if (intent.aim == Aim::kRelease || IsRenewed(intent)) Send(token, intent);
  }
}

void PoolKeeper::SetTimer() {
  executor_.SetTimer(std::min({next_sweep_, next_renewal_, next_retry_}),
                     [this] { Tick(); });
}

}  // namespace berth
