#include "scheduler/books/run_history.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace berth {
namespace {

// The members of a job are seldom released in the same instant.
constexpr absl::Duration kEndTogetherWithin = absl::Minutes(1);

uint64_t MixIn(uint64_t digest, uint64_t value) {
  digest = (digest ^ value) * 0x9e3779b97f4a7c15;
  return digest ^ (digest >> 32);
}

uint64_t KeyOfSize(const Allocation& ask, const Resource& size) {
  const Application& application = *ask.application;
  const Gang* gang = application.gang.get();
  const bool member =
      gang != nullptr && gang->all_or_none() && ask.has_task_group();
  uint64_t digest = application.user_key;
  for (const auto& [type, amount] : member ? *gang->wanted : size) {
    digest = MixIn(MixIn(digest, static_cast<uint64_t>(type)),
                   static_cast<uint64_t>(amount));
  }
  return digest;
}

Seconds RoundUpToThreeBits(Seconds length) {
  const auto whole = static_cast<uint64_t>(length);
  const auto unit =
      static_cast<Seconds>(std::max<uint64_t>(std::bit_floor(whole) / 4, 1));
  return std::min((length + unit - 1) & -unit, kLongestEstimate);
}

}  // namespace

uint64_t RunHistory::KeyOf(const std::string& user) {
  // Unlike absl::Hash, this has no seed.
  return std::hash<std::string>()(user);
}

Seconds RunHistory::Guess(const Allocation& ask, const Resource& size) const {
  if (recent_.empty()) return RunTime().expected;
  const LastTwo* runs = Find(KeyOfSize(ask, size));
  if (runs == nullptr) runs = Find(ask.application->user_key);
  if (runs == nullptr) return RunTime().expected;
  return RoundUpToThreeBits(
      std::max(runs->front().length, runs->back().length));
}

void RunHistory::NoteRelease(const Allocation& allocation, absl::Time now) {
  if (!allocation.placed() || allocation.is_placeholder() ||
      allocation.is_held() || allocation.departure != Departure::kNone)
    return;
  const Application& application = *allocation.application;
  const absl::Time started = allocation.run_time.started;
  const Run run = {.length = EstimateOf(now - started),
                   .application = application.arrival,
                   .ended = now};
  Add(KeyOfSize(allocation, allocation.size()), run, started);
  Add(application.user_key, run, started);
}

const RunHistory::LastTwo* RunHistory::Find(uint64_t key) const {
  for (const auto* records : {&recent_, &older_}) {
    const auto found = records->find(key);
    if (found != records->end()) return &found->second;
  }
  return nullptr;
}

void RunHistory::Add(uint64_t key, const Run& run, absl::Time started) {
  if (recent_.size() >= records_) older_ = std::exchange(recent_, {});
  const auto [record, is_new] = recent_.try_emplace(key);
  LastTwo& runs = record->second;
  if (is_new) {
    if (const auto former = older_.extract(key)) runs = former.mapped();
  }
  for (Run& known : runs) {
    // Short tasks that follow one another are separate runs.
    if (known.application == run.application && started < known.ended &&
        run.ended - known.ended <= kEndTogetherWithin) {
      known.length = std::max(known.length, run.length);
      return;
    }
  }
  runs = {run, runs.front()};
}

}  // namespace berth
