#include "quota/pools/pool_keeper.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

constexpr absl::Duration kReviewEvery = absl::Seconds(10);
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

// Undoes PoolRequest::Token(), if it is the token of an ask.
std::optional<AskToken> ParseAskToken(const std::string& pool,
                                      const std::string& token) {
  std::vector<absl::string_view> parts =
      absl::StrSplit(token, absl::MaxSplits(':', 3));
  if (parts.size() != 4 || !absl::ConsumePrefix(&parts[3], "berth-"))
    return std::nullopt;
  return AskToken{pool, std::string(parts[1]), std::string(parts[2]),
                  std::string(parts[3])};
}

// The name of an ask's token starts with `[rm]`.
bool IsTokenOf(absl::string_view rm, absl::string_view name) {
  return absl::ConsumePrefix(&name, "[") && absl::ConsumePrefix(&name, rm) &&
         absl::StartsWith(name, "]");
}

}  // namespace

PoolKeeper::PoolKeeper(TokenPools& pools, Executor& executor,
                       absl::Duration lease, absl::Duration heartbeat)
    : pools_(pools), executor_(executor), lease_(lease), heartbeat_(heartbeat) {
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

void PoolKeeper::SetConnected(const std::string& rm, bool connected) {
  executor_.Post([this, rm, connected] {
    if (!connected) {
      connected_.erase(rm);
      return;
    }
    connected_.insert(rm);
    StartReview();
  });
}

void PoolKeeper::Forget(const std::string& rm) {
  executor_.Post([this, rm] {
    connected_.erase(rm);
    absl::erase_if(intents_, [&](const auto& entry) {
      return entry.second.rm == rm && entry.second.wanted();
    });
    for (const PoolStatus& pool : pools_.Statuses())
      forgotten_[pool.settings.name].insert(rm);
    StartReview();
  });
}

bool PoolKeeper::HasTokensOf(const std::string& rm) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(listed_, [&](const auto& pool) {
    return std::ranges::any_of(pool.second, std::bind_front(IsTokenOf, rm));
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
      intent.serial != 0 && intent.wanted() && aim == Aim::kAcquire;
  if (!joins) intent = {.aim = aim, .first_serial = serials_ + 1};
  intent.rm = rm;
  Send(token, intent, std::move(done));
}

void PoolKeeper::Send(const AskToken& token, Intent& intent,
                      std::function<void(TokenVerdict)> done) {
  owed_.erase(token);
  intent.serial = ++serials_;
  const PoolRequest request{
      .pool = token.pool,
      .project = token.project,
      .domain = token.domain,
      .execution = "berth",
      .name = token.name,
      .ttl = intent.aim == Aim::kLapse ? lease_ : absl::InfiniteDuration(),
      .of_ask = true,
      .wanted = intent.aim == Aim::kAcquire ? token.wanted : 0};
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
    case Aim::kLapse:
      return pools_.Lease(request, std::move(settle));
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
  const bool wanted = found->second.wanted();
  const bool retry = aim == Aim::kKeep || (!wanted && owed_.size() < kMostOwed);
  if (verdict == TokenVerdict::kStoreDown && retry) {
    owed_.insert(token);
    next_retry_ = std::min(next_retry_, executor_.Now() + kRetryAfter);
    SetTimer();
  } else if (verdict != TokenVerdict::kGranted || !wanted) {
    intents_.erase(found);
  }
}

void PoolKeeper::StartReview() {
  for (const PoolStatus& status : pools_.Statuses()) {
    const std::string& pool = status.settings.name;
    pools_.ListTokens(pool, [this, pool,
                             rms = std::exchange(forgotten_[pool], {})](
                                absl::StatusOr<TokenResult> result) {
      executor_.Post([this, pool, rms, result = std::move(result)] {
        if (result.ok()) return Review(pool, result->tokens, rms);
        forgotten_[pool].insert(rms.begin(), rms.end());
        next_review_ = std::min(next_review_, executor_.Now() + kRetryAfter);
        SetTimer();
      });
    });
  }
}

void PoolKeeper::Review(const std::string& pool,
                        const std::vector<HeldToken>& listed, Rms forgotten) {
  Rms answered_for = std::move(forgotten);
  answered_for.insert(connected_.begin(), connected_.end());
  absl::btree_set<AskToken> lasting;
  std::vector<std::string> names;
  for (const HeldToken& held : listed) {
    std::optional<AskToken> token = ParseAskToken(pool, held.token);
    if (!token.has_value() || held.expires.has_value()) continue;
    names.push_back(token->name);
    for (const std::string& rm : answered_for) {
      if (IsTokenOf(rm, token->name) && !intents_.contains(*token))
        Begin(rm, *token, Aim::kLapse);
    }
    lasting.insert(*std::move(token));
  }
  for (auto& [token, intent] : intents_) {
    if (token.pool == pool && intent.aim == Aim::kKeep &&
        connected_.contains(intent.rm) && !lasting.contains(token)) {
      Send(token, intent);
    }
  }
  const std::lock_guard lock(mutex_);
  listed_[pool] = std::move(names);
}

void PoolKeeper::Tick() {
  const absl::Time now = executor_.Now();
  if (now >= next_retry_) {
    next_retry_ = absl::InfiniteFuture();
    Repay();
  }
  if (now >= next_review_) {
    next_review_ = now + std::min(kReviewEvery, lease_ / 3);
    next_heartbeat_ = now + heartbeat_;
    StartReview();
  } else if (now >= next_heartbeat_) {
    next_heartbeat_ = now + heartbeat_;
    pools_.Sweep([](const auto& /*statuses*/) {});
  }
  SetTimer();
}

void PoolKeeper::Repay() {
  for (const AskToken& token : std::exchange(owed_, {})) {
    const auto found = intents_.find(token);
    if (found != intents_.end()) Send(token, found->second);
  }
}

void PoolKeeper::SetTimer() {
  executor_.SetTimer(std::min({next_heartbeat_, next_review_, next_retry_}),
                     [this] { Tick(); });
}

}  // namespace berth
