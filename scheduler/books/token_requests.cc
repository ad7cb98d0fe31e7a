

#include "scheduler/books/token_requests.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

constexpr int64_t kRetriesPerPool = 64;
constexpr int64_t kRetriesPerCap = 8;
constexpr absl::Duration kForgetAfter = absl::Minutes(1);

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

TokenRequests::Line& TokenRequests::LineOf(const Allocation& ask) {
  const std::vector<PoolNeed>& needs = ask.shape->terms.scope.needs;
  int64_t most = INT64_MAX;
  for (const auto& [pool, count] : needs)
    most = std::min(most, options_.pools.at(pool) / count);
  return lines_.try_emplace(needs, most).first->second;
}

std::vector<AskToken> TokenRequests::TokensOf(const Allocation& ask) const {
  return berth::TokensOf(
      ask.shape->terms.scope,
      absl::StrCat(partition_, "/", ask.application->id, "/", ask.key));
}

bool TokenRequests::MayRequest(const Allocation& ask) const {
  const TokenScope& scope = ask.shape->terms.scope;
  const auto found = lines_.find(scope.needs);
  if (found == lines_.end()) return true;
  // A store that is down may take its whole timeout to say so.
  const PoolGate& gate = found->second.gate;
  return gate.HasCredit(scope) &&
         gate.RefusalOf(scope) != TokenVerdict::kStoreDown;
}

std::optional<TokenVerdict> TokenRequests::RefusalOf(
    const Allocation& ask) const {
  const TokenScope& scope = ask.shape->terms.scope;
  const auto found = lines_.find(scope.needs);
  return found == lines_.end() ? std::nullopt
                               : found->second.gate.RefusalOf(scope);
}

const PoolNeed& TokenRequests::RefusedNeed(const Allocation& ask) const {
  const std::vector<PoolNeed>& needs = ask.shape->terms.scope.needs;
  return needs[lines_.at(needs).refused];
}

uint64_t TokenRequests::Send(const Allocation& ask, Allocation* wanted_by,
                             absl::Time now) {
  Line& line = LineOf(ask);
  line.has_news |= line.gate.Refill(now);
  ++line.open_requests;
  const uint64_t id = ++shared_.last_token_request;
  const TokenScope& scope = ask.shape->terms.scope;
  SendNext(id, requests_[id] = {
                   .scope = scope,
                   .tokens = TokensOf(ask),
                   .ask = wanted_by,
                   .spent_at = line.gate.Spend(scope, wanted_by == nullptr)});
  return id;
}

void TokenRequests::SendNext(uint64_t id, Open& open) {
  const size_t end =
      open.sent < open.scope.needs.size() ? open.sent + 1 : open.tokens.size();
  for (; open.sent < end; ++open.sent) {
    const AskToken& token = open.tokens[open.sent];
    ++tokens_[token].count;
    shared_.token_requests.push_back(
        {.kind = TokenRequest::Kind::kAcquire, .id = id, .token = token});
  }
}

void TokenRequests::Request(Allocation& ask, absl::Time now) {
  ask.rare.Edit().token_request = Send(ask, &ask, now);
  deadlines_[ask.rare->token_request] = now + options_.token_wait;
}

void TokenRequests::Wait(Allocation& ask, absl::Time now) {
  Line& line = LineOf(ask);
  if (line.gate.HasCredit(ask.shape->terms.scope)) Send(ask, nullptr, now);
  if (!line.has_waiters()) line.has_news = false;
  if (ask.group->kind == GroupKind::kAwaitsPlaceholder) {
    gangs_.DelayReplacement(ask);
    line.has_delayed = true;
  } else {
    backlog_.Suspend(*ask.group, line.waiters);
  }
}

void TokenRequests::Restore(Allocation& allocation) {
  if (allocation.has_token) return;
  Return(allocation);
  allocation.has_token = true;
  for (AskToken& token : TokensOf(allocation)) {
    Uses& uses = tokens_[token];
    uses = {.count = uses.count + 1, .may_be_stored = true};
    shared_.token_requests.push_back(
        {.kind = TokenRequest::Kind::kRestore, .token = std::move(token)});
  }
}

void TokenRequests::GiveBack(Allocation& allocation) {
  if (std::exchange(allocation.has_token, false)) {
    for (AskToken& token : TokensOf(allocation)) EndUse(std::move(token));
    return;
  }
  const uint64_t id = std::exchange(allocation.rare.Edit().token_request, 0);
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
  Open& open = found->second;
  const size_t firsts = open.scope.needs.size();
  // The answers for the other tokens come in any order, so each of those may be
  // stored.
  tokens_.at(open.tokens[open.answered]).may_be_stored |=
      open.answered >= firsts || answer.verdict == TokenVerdict::kGranted ||
      answer.verdict == TokenVerdict::kStoreDown;
  if (open.verdict == TokenVerdict::kGranted) open.verdict = answer.verdict;
  if (++open.answered < open.sent) return nullptr;
  const bool granted = open.verdict == TokenVerdict::kGranted;
  if (granted && open.sent < open.tokens.size()) {
    SendNext(answer.id, open);
    return nullptr;
  }

  Line& line = lines_.at(open.scope.needs);
  --line.open_requests;
  if (!granted) line.refused = std::min(open.sent, firsts) - 1;
  line.has_news |=
      line.gate.NoteVerdict(open.scope, open.verdict, open.spent_at);
  Allocation* ask = open.ask;
  if (ask != nullptr) {
    ask->rare.Edit().token_request = 0;
    ask->has_token = granted;
  }
  if (ask == nullptr || !granted) {
    for (size_t i = 0; i < open.sent; ++i) EndUse(std::move(open.tokens[i]));
  }
  requests_.erase(found);
  deadlines_.erase(answer.id);
  return ask;
}

Allocation* TokenRequests::TakeOverdue(absl::Time now) {
  if (deadlines_.empty() || deadlines_.begin()->second > now) return nullptr;
  const Open& open = requests_.at(deadlines_.begin()->first);
  Allocation& ask = *open.ask;
  LineOf(ask).gate.NoteVerdict(ask.shape->terms.scope, TokenVerdict::kStoreDown,
                               open.spent_at);
  GiveBack(ask);
  return &ask;
}

void TokenRequests::NoteFreed(const TokensFreed& freed) {
  // Only the pool that refused counts. Otherwise what an ask gives back would
  // have it try again at once.
  for (auto& [needs, line] : lines_) {
    if (needs[line.refused].pool != freed.pool) continue;
    line.gate.NoteFreed(freed.count);
    line.has_news = true;
  }
}

void TokenRequests::Wake(absl::Time now) {
  std::erase_if(lines_, [&](const auto& entry) {
    const Line& line = entry.second;
    return !line.has_waiters() && line.open_requests == 0 &&
           line.gate.next_refill() + kForgetAfter < now;
  });
  for (auto& [needs, line] : lines_) {
    if (!line.has_waiters()) continue;
    line.has_news |= line.gate.Refill(now);
    if (!line.has_news || now < line.quiet_until) continue;
    // Waking costs a few microseconds a group, and most go back to sleep.
    line.quiet_until = now + absl::Milliseconds(line.waiters.size() / 64);
    line.has_news = false;
    backlog_.Resume(line.waiters);
    if (std::exchange(line.has_delayed, false)) gangs_.RetryDelayed();
  }
}

absl::Time TokenRequests::NextDeadline() const {
  absl::Time next =
      deadlines_.empty() ? absl::InfiniteFuture() : deadlines_.begin()->second;
  for (const auto& [needs, line] : lines_) {
    if (line.has_waiters())
      next = std::min(
          next, line.has_news ? line.quiet_until : line.gate.next_refill());
  }
  return next;
}

}  // namespace berth
