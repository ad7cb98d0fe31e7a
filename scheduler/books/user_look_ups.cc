#include "scheduler/books/user_look_ups.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

constexpr absl::Duration kTimeout = absl::Seconds(10);
constexpr absl::Duration kSuccessKeptFor = absl::Seconds(300);
constexpr absl::Duration kFailureKeptFor = absl::Seconds(30);
// Past this, the answers that would expire first are dropped early.
constexpr size_t kAnswerBytes = size_t{32} << 20;

// Roughly, without the groups, which come from the system and not from a shim.
size_t BytesOfAnswer(const std::string& user) { return 256 + 2 * user.size(); }

// Null for an ask or a release.
const AllocationEntry* AsReplay(const UserLookUps::Entry& entry) {
  const auto* allocation = std::get_if<AllocationEntry>(&entry);
  return allocation == nullptr || allocation->node.empty() ? nullptr
                                                           : allocation;
}

// The id if there is one, else the key. Empty in the release of everything.
using WorkName = std::pair<std::string, std::string>;
template <typename Entry>
WorkName WorkNamedBy(const Entry& entry) {
  return entry.id.empty() ? WorkName("", entry.key) : WorkName(entry.id, "");
}

// The answers to all these entries come at once. A shim could not tell those
// about work that it has released from those about the next of that name.
void DropReplaysOfReusedNames(std::vector<UserLookUps::Entry>& entries) {
  // Recovery defers many replays and no release.
  if (std::ranges::none_of(entries, [](const auto& entry) {
        return std::holds_alternative<ReleaseEntry>(entry);
      }))
    return;
  absl::btree_set<WorkName> used_later;
  absl::btree_set<WorkName> reused;
  std::vector<UserLookUps::Entry> kept;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (const auto* allocation = std::get_if<AllocationEntry>(&*entry)) {
      WorkName name = WorkNamedBy(*allocation);
      if (!allocation->node.empty() && reused.contains(name)) continue;
      used_later.insert(std::move(name));
    } else if (const auto& release = std::get<ReleaseEntry>(*entry);
               !release.pending_only) {
      const WorkName name = WorkNamedBy(release);
      if (name == WorkName()) reused.merge(std::exchange(used_later, {}));
      if (used_later.contains(name)) reused.insert(name);
    }
    kept.push_back(std::move(*entry));
  }
  std::ranges::reverse(kept);
  entries = std::move(kept);
}

// For the work that `entries`, applied in order, would leave on `node`.
std::vector<ReleaseEntry> ReleasesOfWorkOn(
    const std::string& node,
    const std::list<Recorded<DeferredRecord>>& entries) {
  absl::btree_map<WorkName, const AllocationEntry*> there;
  for (const DeferredRecord& deferred : entries) {
    const UserLookUps::Entry& entry = deferred.entry;
    const auto* release = std::get_if<ReleaseEntry>(&entry);
    if (const AllocationEntry* replay = AsReplay(entry)) {
      there.erase(WorkNamedBy(*replay));
      if (replay->node == node) there.emplace(WorkNamedBy(*replay), replay);
    } else if (release != nullptr && !release->pending_only) {
      if (WorkNamedBy(*release) == WorkName()) there.clear();
      there.erase(WorkNamedBy(*release));
    }
  }
  std::vector<ReleaseEntry> releases;
  releases.reserve(there.size());
  for (const auto& [name, replay] : there) {
    releases.push_back({.partition = replay->partition,
                        .application = replay->application,
                        .key = replay->key,
                        .id = replay->id});
  }
  return releases;
}

}  // namespace

const UserLookUps::Groups* UserLookUps::Cached(const std::string& user,
                                               absl::Time now) {
  DropStaleAnswers(now);
  const auto found = answers_.find(user);
  return found == answers_.end() ? nullptr : &found->second.groups;
}

bool UserLookUps::Await(NewApplication application, absl::Time now) {
  const std::string& user = application.submitter.user;
  const auto [look_up, first] = look_ups_.try_emplace(user);
  if (first) {
    look_up->second.deadline = now + kTimeout;
    deadlines_.emplace(now + kTimeout, user);
  }
  look_up->second.applications[++arrivals_] = application.id;
  Waiting& waiting = awaiting_[application.id];
  waiting.number = arrivals_;
  waiting.application = std::move(application);
  changes_.Note(waiting);
  return first;
}

void UserLookUps::Defer(const std::string& application, Entry entry) {
  Waiting& waiting = awaiting_.at(application);
  if (const AllocationEntry* replay = AsReplay(entry))
    replaying_[replay->node].try_emplace(waiting.number, application);
  Recorded<DeferredRecord>& deferred = waiting.deferred.emplace_back();
  deferred.number = ++arrivals_;
  deferred.entry = std::move(entry);
  changes_.Note(deferred);
  ++waiting_entries_;
}

UserLookUps::Awaiting UserLookUps::Take(const std::string& application) {
  const auto extracted = awaiting_.extract(application);
  Waiting& waiting = extracted.mapped();
  Awaiting taken{.application = std::move(waiting.application)};
  for (DeferredRecord& deferred : waiting.deferred)
    taken.deferred.push_back(std::move(deferred.entry));
  waiting_entries_ -= taken.deferred.size();
  for (const Entry& entry : taken.deferred) {
    const AllocationEntry* replay = AsReplay(entry);
    const auto found =
        replay == nullptr ? replaying_.end() : replaying_.find(replay->node);
    if (found == replaying_.end()) continue;
    found->second.erase(waiting.number);
    if (found->second.empty()) replaying_.erase(found);
  }
  DropReplaysOfReusedNames(taken.deferred);
  const auto look_up = look_ups_.find(taken.application.submitter.user);
  if (look_up != look_ups_.end()) {
    look_up->second.applications.erase(waiting.number);
  }
  return taken;
}

std::vector<AllocationEntry> UserLookUps::TakeReplaysOn(const std::string& node,
                                                        bool existed) {
  std::vector<AllocationEntry> taken;
  const auto applications = replaying_.extract(node);
  if (applications.empty()) return taken;
  for (const auto& [arrival, id] : applications.mapped()) {
    auto& deferred = awaiting_.at(id).deferred;
    std::vector<ReleaseEntry> releases;
    if (existed) releases = ReleasesOfWorkOn(node, deferred);
    for (auto at = deferred.begin(); at != deferred.end();) {
      const AllocationEntry* replay = AsReplay(at->entry);
      if (replay == nullptr || replay->node != node) {
        ++at;
        continue;
      }
      taken.push_back(std::get<AllocationEntry>(std::move(at->entry)));
      at = deferred.erase(at);
    }
    for (ReleaseEntry& release : releases) Defer(id, std::move(release));
  }
  waiting_entries_ -= taken.size();
  return taken;
}

std::vector<UserLookUps::Awaiting> UserLookUps::Resolve(
    const UserResolved& answer, absl::Time now) {
  DropStaleAnswers(now);
  if (!answers_.contains(answer.user))
    answer_bytes_ += BytesOfAnswer(answer.user);
  Answer& kept = answers_[answer.user];
  expiries_.erase({kept.expires, answer.user});
  kept.groups = answer.groups;
  kept.expires = now + (answer.groups.ok() ? kSuccessKeptFor : kFailureKeptFor);
  expiries_.emplace(kept.expires, answer.user);

  std::vector<Awaiting> resolved;
  if (const auto look_up = look_ups_.extract(answer.user)) {
    deadlines_.erase({look_up.mapped().deadline, answer.user});
    for (const auto& entry : look_up.mapped().applications) {
      resolved.push_back(Take(entry.second));
    }
  }
  return resolved;
}

std::optional<UserResolved> UserLookUps::FindOverdue(absl::Time now) const {
  if (NextDeadline() > now) return std::nullopt;
  return UserResolved{.user = deadlines_.begin()->second,
                      .groups = absl::DeadlineExceededError(absl::StrCat(
                          "no answer in ", absl::FormatDuration(kTimeout)))};
}

absl::Time UserLookUps::NextDeadline() const {
  return deadlines_.empty() ? absl::InfiniteFuture()
                            : deadlines_.begin()->first;
}

void UserLookUps::DropStaleAnswers(absl::Time now) {
  while (!expiries_.empty() &&
         (expiries_.begin()->first <= now || answer_bytes_ > kAnswerBytes)) {
    answer_bytes_ -= BytesOfAnswer(expiries_.begin()->second);
    answers_.erase(expiries_.begin()->second);
    expiries_.erase(expiries_.begin());
  }
}

}  // namespace berth
