#include <algorithm>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "scheduler/apply/controls.h"
#include "scheduler/apply/entries.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/placeholders.h"
#include "scheduler/apply/queue_tree.h"
#include "scheduler/apply/releases.h"
#include "scheduler/apply/run_times.h"
#include "scheduler/apply/size_checks.h"
#include "scheduler/model/input.h"
#include "scheduler/planning/placement_rules.h"

namespace berth {
namespace {

constexpr char kNoUser[] = "nobody";
constexpr char kNoGroup[] = "nogroup";

void Reject(const StepContext& step, const NewApplication& entry,
            absl::string_view reason) {
  // What was refused for its length must not be kept at that length.
  const auto cut = [](absl::string_view text) {
    return std::string(Truncate(text, limits::kNameBytes));
  };
  step.Send(ApplicationRejected{.id = entry.id, .reason = cut(reason)});
  if (entry.id.empty()) return;

  ApplicationView record;
  record.id = cut(entry.id);
  record.queue = cut(entry.queue);
  record.state = ApplicationState::kRejected;
  record.state_log = {{.time = step.now, .state = ApplicationState::kRejected}};
  record.rejection = cut(reason);
  record.submitted = step.now;
  record.finished = step.now;
  record.submitter.user = cut(entry.submitter.user);
  for (const std::string& group : entry.submitter.groups) {
    record.submitter.groups.push_back(cut(group));
  }
  step.partition.recorder.NoteRejection(
      record.id, record.rejection,
      FindQueue(step.partition.root, record.queue));
  step.partition.runs.NoteRejection(record);
  step.partition.ended.Add(std::move(record));
}

absl::StatusOr<HeldResource> InternTagTypes(const QueueTags& tags,
                                            TypeTable& types) {
  NamedResource named = tags.max.value_or(NamedResource());
  if (tags.guaranteed.has_value()) {
    named.insert(tags.guaranteed->begin(), tags.guaranteed->end());
  }
  return types.Intern(named);
}

// Whether `leaf`, as the application's tags would leave it, could ever run it.
absl::Status CheckGang(const Queue& leaf, const NewApplication& entry) {
  const QueueSettings own = SettingsWithTags(leaf, entry.queue_tags);
  if (own.policy.sort == SortPolicy::kFair) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "queue %s has application.sort.policy fair, and gangs need fifo",
        leaf.path));
  }
  for (const Queue* queue = &leaf; !queue->is_root(); queue = queue->parent) {
    for (const auto& [type, max] :
         queue == &leaf ? own.max : queue->settings.max) {
      const auto wanted = entry.gang.placeholder_ask.find(type);
      if (wanted == entry.gang.placeholder_ask.end() || wanted->second <= max)
        continue;
      return absl::FailedPreconditionError(absl::StrFormat(
          "the gang needs %s %s, and the maximum of queue %s is %s", type,
          FormatQuantity(type, wanted->second), queue->path,
          FormatQuantity(type, max)));
    }
  }
  return absl::OkStatus();
}

// Whether its running work is to be preempted together.
absl::StatusOr<bool> ReadDisruption(const Tags& tags) {
  const std::string* value = FindTagOrLabel(tags, kDisruptionTag);
  if (value == nullptr || absl::EqualsIgnoreCase(*value, "single"))
    return false;
  if (absl::EqualsIgnoreCase(*value, "all")) return true;
  return absl::InvalidArgumentError(
      absl::StrFormat("tag %s is %s; it must be all or single", kDisruptionTag,
                      Quoted(*value)));
}

// Null if it names no level.
std::unique_ptr<Locality> ReadLocality(const Tags& tags) {
  const std::string* required = FindTagOrLabel(tags, kRequiredLevelTag);
  const std::string* preferred = FindTagOrLabel(tags, kPreferredLevelTag);
  return MakeLocality(required == nullptr ? "" : *required,
                      preferred == nullptr ? "" : *preferred);
}

// The submitter's groups are settled by now.
void Admit(const StepContext& step, NewApplication entry) {
  Partition& partition = step.partition;
  const std::optional<std::string> moved_to = FindMove(partition, entry.id);
  // Its tags are meant for the queue that it asked for.
  if (moved_to.has_value()) entry.queue_tags = {};
  const QueuePlacement placement = moved_to.has_value()
                                       ? QueuePlacement{.queue = moved_to}
                                       : FindQueuePlacement(partition, entry);
  if (!placement.queue.has_value()) {
    Reject(step, entry,
           absl::StrCat("no queue takes it: ",
                        absl::StrJoin(placement.steps, "; ")));
    return;
  }
  const absl::StatusOr<HeldResource> tag_types =
      InternTagTypes(entry.queue_tags, partition.types);
  absl::erase_if(entry.gang.placeholder_ask,
                 [](const auto& amount) { return amount.second == 0; });
  const absl::StatusOr<HeldResource> wanted =
      partition.types.Intern(entry.gang.placeholder_ask);
  const bool is_gang = wanted.ok() && !(*wanted)->empty();

  Queue& leaf = EnsureLeaf(partition, *placement.queue);
  absl::Status fault = tag_types.status();
  fault.Update(wanted.status());
  if (is_gang) fault.Update(CheckGang(leaf, entry));
  const TimeTags times = ReadTimeTags(entry.tags, leaf);
  fault.Update(times.fault);
  const absl::StatusOr<bool> stops_whole = ReadDisruption(entry.tags);
  fault.Update(stops_whole.status());
  std::unique_ptr<Locality> locality = ReadLocality(entry.tags);
  if (locality != nullptr) fault.Update(partition.topology.Resolve(*locality));
  if (!fault.ok() && !entry.forced && !moved_to.has_value()) {
    PruneQueue(partition, leaf);
    Reject(step, entry, fault.message());
    return;
  }
  if (tag_types.ok()) ApplyQueueTags(partition, leaf, entry.queue_tags);

  auto owned = std::make_unique<Application>();
  Application& application = *owned;
  application.id = std::move(entry.id);
  application.submitter = std::move(entry.submitter);
  application.queue = &leaf;
  application.arrival = ++partition.arrivals;
  application.submitted = application.state_since = step.now;
  application.stated_times = times.stated;
  application.stops_whole = stops_whole.value_or(false);
  application.locality = std::move(locality);

  application.peak = HeldResource(partition.types, {});
  SetTimeoutTerms(application, entry.gang, step.now);
  if (is_gang) {
    application.gang = std::make_unique<Gang>();
    application.gang->wanted = *wanted;
  }
  if (IsRecoveryPath(leaf.path))
    application.replayed.emplace(partition.types, Resource());
  Enroll(partition, std::move(owned));
  step.Send(ApplicationAccepted{.id = application.id});
  ObeyControls(step, application);
  ApplyWaitingReplays(step,
                      partition.waiting_replays.OfApplication(application.id));
}

void AdmitWithGroups(const StepContext& step, NewApplication entry,
                     const UserLookUps::Groups& groups) {
  if (!groups.ok() && !entry.forced) {
    Reject(step, entry,
           absl::StrFormat("the groups of user %s cannot be looked up: %s",
                           Quoted(entry.submitter.user),
                           groups.status().message()));
    return;
  }
  entry.submitter.groups = groups.value_or(std::vector<std::string>{kNoGroup});
  Admit(step, std::move(entry));
}

void AwaitGroups(const StepContext& step, NewApplication entry) {
  Partition& partition = step.partition;
  const std::string id = entry.id;
  std::string user = entry.submitter.user;
  if (partition.user_look_ups.Await(std::move(entry), step.now)) {
    step.out.user_look_ups.push_back(std::move(user));
  }
  // The application has come, so a slow look-up must not cost it its replays.
  for (uint64_t number : partition.waiting_replays.OfApplication(id)) {
    partition.user_look_ups.Defer(id, partition.waiting_replays.Take(number));
  }
}

void HandleDeferred(const StepContext& step,
                    std::vector<UserLookUps::Entry> entries) {
  for (UserLookUps::Entry& entry : entries) {
    if (auto* allocation = std::get_if<AllocationEntry>(&entry)) {
      HandleAllocation(step, std::move(*allocation));
    } else {
      HandleRelease(step, std::get<ReleaseEntry>(entry));
    }
  }
}

}  // namespace

void HandleNewApplication(const StepContext& step, NewApplication entry) {
  Partition& partition = step.partition;
  if (partition.FindApplication(entry.id) != nullptr ||
      partition.user_look_ups.Awaits(entry.id)) {
    step.Send(ApplicationRejected{
        .id = entry.id,
        .reason = absl::StrFormat("application %s already exists",
                                  Quoted(entry.id))});
    return;
  }
  absl::Status fault = CheckEntry(entry);
  fault.Update(CheckRmLimit(
      "applications",
      partition.shared.applications + partition.user_look_ups.size(), 1,
      partition.options.most.applications));
  if (!fault.ok()) {
    Reject(step, entry, fault.message());
    return;
  }
  Submitter& submitter = entry.submitter;
  if (submitter.user.empty()) {
    submitter = {.user = kNoUser, .groups = {kNoGroup}};
  } else if (submitter.groups.empty() &&
             partition.config->resolver == Resolver::kNone) {
    submitter.groups = {submitter.user};
  }

  if (!submitter.groups.empty()) {
    Admit(step, std::move(entry));
  } else if (const auto* groups =
                 partition.user_look_ups.Cached(submitter.user, step.now)) {
    AdmitWithGroups(step, std::move(entry), *groups);
  } else {
    AwaitGroups(step, std::move(entry));
  }
}

void HandleRemovedApplication(const StepContext& step,
                              const RemovedApplication& entry) {
  Partition& partition = step.partition;
  if (partition.user_look_ups.Awaits(entry.id)) {
    UserLookUps::Awaiting awaiting = partition.user_look_ups.Take(entry.id);
    Reject(step, awaiting.application,
           "it was removed while its user was being looked up");
    HandleDeferred(step, std::move(awaiting.deferred));
  } else if (Application* application = partition.FindApplication(entry.id)) {
    // Asks go first, so that no placeholder hands its place on.
    std::vector<Allocation*> all = application->allocations.All();
    std::ranges::stable_partition(
        all, [](const Allocation* one) { return !one->placed(); });
    for (Allocation* allocation : all) {
      // Some shims end a job this way.
      partition.run_history.NoteRelease(*allocation, step.now);
      Discard(step, *allocation, Ending::kReleased,
              "its application was removed");
    }
    Forget(partition, *application);
  }
  // Foreign work waits under the empty id.
  if (entry.id.empty()) return;
  RejectWaitingReplays(step, partition.waiting_replays.OfApplication(entry.id),
                       "its application was removed");
}

void HandleUserResolved(const StepContext& step, const UserResolved& answer) {
  for (UserLookUps::Awaiting& awaiting :
       step.partition.user_look_ups.Resolve(answer, step.now)) {
    AdmitWithGroups(step, std::move(awaiting.application), answer.groups);
    HandleDeferred(step, std::move(awaiting.deferred));
  }
}

}  // namespace berth
