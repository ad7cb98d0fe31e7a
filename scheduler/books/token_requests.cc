

#include "scheduler/books/token_requests.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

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

TokenRequests::Pool& TokenRequests::PoolOf(const Allocation& ask) {
  const std::string& name = ask.shape->terms.scope.pool;
  return pools_.try_emplace(name, options_.pools.at(name)).first->second;
}

AskToken TokenRequests::TokenOf(const Allocation& ask) const {
  const TokenScope& scope = ask.shape->terms.scope;
  return {
      .pool = scope.pool,
      .project = scope.project,
      .domain = scope.domain,
      .name = absl::StrCat(partition_, "/", ask.application->id, "/", ask.key)};
}

bool TokenRequests::MayRequest(const Allocation& ask) const {
  const TokenScope& scope = ask.shape->terms.scope;
  const auto found = pools_.find(scope.pool);
  if (found == pools_.end()) return true;
  // A store that is down may take its whole timeout to say so.
  const PoolGate& gate = found->second.gate;
  return gate.HasCredit(scope) &&
         gate.RefusalOf(scope) != TokenVerdict::kStoreDown;
}

std::optional<TokenVerdict> TokenRequests::RefusalOf(
    const Allocation& ask) const {
  const TokenScope& scope = ask.shape->terms.scope;
  const auto found = pools_.find(scope.pool);
  return found == pools_.end() ? std::nullopt
                               : found->second.gate.RefusalOf(scope);
}

uint64_t TokenRequests::Send(const Allocation& ask, Allocation* wanted_by,
                             absl::Time now) {
  Pool& pool = PoolOf(ask);
  pool.has_news |= pool.gate.Refill(now);
  const uint64_t id = ++shared_.last_token_request;
  AskToken token = TokenOf(ask);
  ++tokens_[token].count;
  requests_[id] = {.token = token,
                   .ask = wanted_by,
                   .spent_at = pool.gate.Spend(ask.shape->terms.scope,
                                               wanted_by == nullptr)};
  shared_.token_requests.push_back({.kind = TokenRequest::Kind::kAcquire,
                                    .id = id,
                                    .token = std::move(token)});
  return id;
}

void TokenRequests::Request(Allocation& ask, absl::Time now) {
  ask.token_request = Send(ask, &ask, now);
  deadlines_[ask.token_request] = now + options_.token_wait;
}

void TokenRequests::Wait(Allocation& ask, absl::Time now) {
  Pool& pool = PoolOf(ask);
  if (pool.gate.HasCredit(ask.shape->terms.scope)) Send(ask, nullptr, now);
  if (!pool.has_waiters()) pool.has_news = false;
  if (ask.group->kind == GroupKind::kAwaitsPlaceholder) {
    gangs_.DelayReplacement(ask);
    pool.has_delayed = true;
  } else {
    backlog_.Suspend(*ask.group, pool.waiters);
  }
}

void TokenRequests::Restore(Allocation& allocation) {
  if (allocation.has_token) return;
  Return(allocation);
  allocation.has_token = true;
  AskToken token = TokenOf(allocation);
  Uses& uses = tokens_[token];
  uses = {.count = uses.count + 1, .may_be_stored = true};
  shared_.token_requests.push_back(
      {.kind = TokenRequest::Kind::kRestore, .token = std::move(token)});
}

void TokenRequests::GiveBack(Allocation& allocation) {
  if (std::exchange(allocation.has_token, false))
    return EndUse(TokenOf(allocation));
  const uint64_t id = std::exchange(allocation.token_request, 0);
  requests_.at(id).ask = nullptr;
  deadlines_.erase(id);
}

void TokenRequests::ReleaseAll() {
  for (const auto& [token, uses] : tokens_)
    shared_.token_requests.push_back(
        {.kind = TokenRequest::Kind::kRelease, .token = token});
}

void TokenRequests::EndUse(AskToken token) {
  const auto found = tokens_.find(token);
  if (--found->second.count > 0) return;
  if (found->second.may_be_stored) {
    shared_.token_requests.push_back(
        {.kind = TokenRequest::Kind::kRelease, .token = std::move(token)});
  }
  tokens_.erase(found);
}

Allocation* TokenRequests::TakeAnswer(const TokenAnswer& answer) {
  const auto found = requests_.find(answer.id);
  if (found == requests_.end()) return nullptr;
  Open open = std::move(found->second);
  requests_.erase(found);
  deadlines_.erase(answer.id);

  const AskToken& token = open.token;
  Pool& pool = pools_.at(token.pool);
  pool.has_news |= pool.gate.NoteVerdict(
      {token.pool, token.project, token.domain}, answer.verdict, open.spent_at);
  const bool granted = answer.verdict == TokenVerdict::kGranted;
  tokens_.at(token).may_be_stored |=
      granted || answer.verdict == TokenVerdict::kStoreDown;
  if (open.ask != nullptr) {
    open.ask->token_request = 0;
    open.ask->has_token = granted;
  }
  if (open.ask == nullptr || !granted) EndUse(std::move(open.token));
  return open.ask;
}

Allocation* TokenRequests::TakeOverdue(absl::Time now) {
  if (deadlines_.empty() || deadlines_.begin()->second > now) return nullptr;
  const Open& open = requests_.at(deadlines_.begin()->first);
  Allocation& ask = *open.ask;
  PoolOf(ask).gate.NoteVerdict(ask.shape->terms.scope, TokenVerdict::kStoreDown,
                               open.spent_at);
  GiveBack(ask);
  return &ask;
}

void TokenRequests::NoteFreed(const TokensFreed& freed) {
  const auto found = pools_.find(freed.pool);
  if (found == pools_.end()) return;
  found->second.gate.NoteFreed(freed.count);
  found->second.has_news = true;
}

void TokenRequests::Wake(absl::Time now) {
  for (auto& [name, pool] : pools_) {
    if (!pool.has_waiters()) continue;
    pool.has_news |= pool.gate.Refill(now);
    if (!pool.has_news || now < pool.quiet_until) continue;
    // Waking costs a few microseconds a group, and most go back to sleep.
    pool.quiet_until = now + absl::Milliseconds(pool.waiters.size() / 64);
    pool.has_news = false;
    backlog_.Resume(pool.waiters);
    if (std::exchange(pool.has_delayed, false)) gangs_.RetryDelayed();
  }
}

absl::Time TokenRequests::NextDeadline() const {
  absl::Time next =
      deadlines_.empty() ? absl::InfiniteFuture() : deadlines_.begin()->second;
  for (const auto& [name, pool] : pools_) {
    if (pool.has_waiters())
      next = std::min(
          next, pool.has_news ? pool.quiet_until : pool.gate.next_refill());
  }
  return next;
}

}  // namespace berth
