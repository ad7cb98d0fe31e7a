#include "store/pool_copy.h"

#include <algorithm>
#include <utility>

namespace berth {
namespace {

// Well over the 10 s within which every server lists a pool again.
constexpr absl::Duration kRememberReleasesFor = absl::Seconds(30);
constexpr size_t kMostReleasedBytes = size_t{4} << 20;

}  // namespace

void PoolCopy::NoteScript(int64_t serial, absl::Time now) {
  serial_ = serial;
  now_ = now;
  while (!released_.empty() &&
         (released_.front().second.ends + kRememberReleasesFor < now ||
          released_bytes_ > kMostReleasedBytes)) {
    released_bytes_ -= released_.front().first.size();
    released_.pop_front();
  }
}

void PoolCopy::NoteCall(const TokenCall& call, const TokenResult& result,
                        absl::Time redis_now) {
  switch (call.kind) {
    case TokenCall::Kind::kAllocate:
    case TokenCall::Kind::kKeep:
      if (result.limit == TokenLimit::kNone) {
        Known& known = held_[call.token];
        known.serial = serial_;
        if (call.ttl.has_value()) known.ends = now_ + *call.ttl;
      }
      break;
    case TokenCall::Kind::kLease:
      if (const auto known = held_.find(call.token); known != held_.end())
        known->second = {serial_, now_ + call.ttl.value()};
      break;
    case TokenCall::Kind::kRelease:
      held_.erase(call.token);
      released_.emplace_back(call.token, Known{serial_, now_});
      released_bytes_ += call.token.size();
      break;
    case TokenCall::Kind::kList:
      NoteList(call, result, redis_now);
      break;
    case TokenCall::Kind::kCount:
      break;
  }
}

void PoolCopy::NoteList(const TokenCall& call, const TokenResult& result,
                        absl::Time redis_now) {
  // Other keys may be shared with Flyte, which would not say what it has
  // released since. There, each server answers only for its own grants.
  const bool only_berth = call.key.starts_with(kDefaultPoolKeyPrefix);
  const auto before = std::exchange(held_, {});
  for (const HeldToken& held : result.tokens) {
    if (!only_berth && !before.contains(held.token)) continue;
    held_[held.token] = {
        serial_,
        now_ + (held.expires.value_or(absl::InfiniteFuture()) - redis_now)};
  }
}

std::vector<PoolCopy::Fact> PoolCopy::Facts() const {
  std::vector<Fact> facts;
  facts.reserve(released_.size() + held_.size());
  const auto add = [&](const std::string& token, const Known& known) {
    facts.push_back({token, known.serial,
                     std::max(known.ends - now_, absl::ZeroDuration())});
  };
  for (const auto& [token, known] : released_) add(token, known);
  for (const auto& [token, known] : held_) add(token, known);
  return facts;
}

}  // namespace berth
