#include "scheduler/pools/token_desk.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scheduler/partition.h"

namespace berth {

TokenDesk::Pool& TokenDesk::PoolOf(const Allocation& ask) {
  const std::string& name = ask.shape->terms.scope.pool;
  return pools_.try_emplace(name, partition_.options.pools.at(name))
      .first->second;
}

AskToken TokenDesk::TokenOf(const Allocation& ask) const {
  const TokenScope& scope = ask.shape->terms.scope;
  return {.pool = scope.pool,
          .project = scope.project,
          .domain = scope.domain,
          .name = absl::StrCat(partition_.qualified_name, "/",
                               ask.application->id, "/", ask.key)};
}

bool TokenDesk::MayRequest(const Allocation& ask) const {
  const TokenScope& scope = ask.shape->terms.scope;
  const auto found = pools_.find(scope.pool);
  if (found == pools_.end()) return true;
  // A store that is down may take its whole timeout to say so.
  const PoolGate& gate = found->second.gate;
  return gate.HasCredit(scope) &&
         gate.RefusalOf(scope) != TokenVerdict::kStoreDown;
}

std::optional<TokenVerdict> TokenDesk::RefusalOf(const Allocation& ask) const {
  const TokenScope& scope = ask.shape->terms.scope;
  const auto found = pools_.find(scope.pool);
  return found == pools_.end() ? std::nullopt
                               : found->second.gate.RefusalOf(scope);
}

uint64_t TokenDesk::Send(const Allocation& ask, Allocation* wanted_by,
                         absl::Time now) {
  Pool& pool = PoolOf(ask);
  pool.has_news |= pool.gate.Refill(now);
  const uint64_t id = ++partition_.shared.last_token_request;
  AskToken token = TokenOf(ask);
  ++tokens_[token].count;
  requests_[id] = {.token = token,
                   .ask = wanted_by,
                   .spent_at = pool.gate.Spend(ask.shape->terms.scope,
                                               wanted_by == nullptr)};
  partition_.shared.token_requests.push_back(
      {.kind = TokenRequest::Kind::kAcquire,
       .id = id,
       .token = std::move(token)});
  return id;
}

void TokenDesk::Request(Allocation& ask, absl::Time now) {
  ask.token_request = Send(ask, &ask, now);
  deadlines_[ask.token_request] = now + partition_.options.token_wait;
}

void TokenDesk::Wait(Allocation& ask, absl::Time now) {
  Pool& pool = PoolOf(ask);
  if (pool.gate.HasCredit(ask.shape->terms.scope)) Send(ask, nullptr, now);
  if (!pool.has_waiters()) pool.has_news = false;
  if (ask.group->role == Role::kUnderstudy) {
    partition_.gangs.Strand(ask);
    pool.has_stranded = true;
  } else {
    partition_.backlog.SetAside(*ask.group, pool.waiters);
  }
}

void TokenDesk::Restore(Allocation& allocation) {
  if (allocation.has_token) return;
  Return(allocation);
  allocation.has_token = true;
  AskToken token = TokenOf(allocation);
  Uses& uses = tokens_[token];
  uses = {.count = uses.count + 1, .may_be_stored = true};
  partition_.shared.token_requests.push_back(
      {.kind = TokenRequest::Kind::kRestore, .token = std::move(token)});
}

void TokenDesk::GiveBack(Allocation& allocation) {
  if (std::exchange(allocation.has_token, false))
    return EndUse(TokenOf(allocation));
  const uint64_t id = std::exchange(allocation.token_request, 0);
  requests_.at(id).ask = nullptr;
  deadlines_.erase(id);
}

void TokenDesk::EndUse(AskToken token) {
  const auto found = tokens_.find(token);
  if (--found->second.count > 0) return;
  if (found->second.may_be_stored) {
    partition_.shared.token_requests.push_back(
        {.kind = TokenRequest::Kind::kRelease, .token = std::move(token)});
  }
  tokens_.erase(found);
}

Allocation* TokenDesk::TakeAnswer(const TokenAnswer& answer) {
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

Allocation* TokenDesk::TakeOverdue(absl::Time now) {
  if (deadlines_.empty() || deadlines_.begin()->second > now) return nullptr;
  const Open& open = requests_.at(deadlines_.begin()->first);
  Allocation& ask = *open.ask;
  PoolOf(ask).gate.NoteVerdict(ask.shape->terms.scope, TokenVerdict::kStoreDown,
                               open.spent_at);
  GiveBack(ask);
  return &ask;
}

void TokenDesk::NoteFreed(const TokensFreed& freed) {
  const auto found = pools_.find(freed.pool);
  if (found == pools_.end()) return;
  found->second.gate.NoteFreed(freed.count);
  found->second.has_news = true;
}

void TokenDesk::Wake(absl::Time now) {
  for (auto& [name, pool] : pools_) {
    if (!pool.has_waiters()) continue;
    pool.has_news |= pool.gate.Refill(now);
    if (!pool.has_news || now < pool.quiet_until) continue;
    // Waking costs a few microseconds a group, and most go back to sleep.
    pool.quiet_until = now + absl::Milliseconds(pool.waiters.size() / 64);
    pool.has_news = false;
    partition_.backlog.BringBack(pool.waiters);
    if (std::exchange(pool.has_stranded, false))
      partition_.gangs.RetryStranded();
  }
}

absl::Time TokenDesk::NextDeadline() const {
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
