

#include "scheduler/views/explain.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/wait_reasons.h"
#include "scheduler/views/controls.h"
#include "scheduler/views/waiting/barring_laws.h"
#include "scheduler/views/waiting/gang_census.h"
#include "scheduler/views/waiting/node_census.h"
#include "scheduler/views/waiting/reservation_notes.h"
#include "scheduler/views/waiting/way_out.h"
#include "scheduler/views/waiting/work_ahead.h"

namespace berth {
namespace {

constexpr size_t kMostWaits = 20;
constexpr size_t kMostKeys = 10;

void CountIn(Wait& wait, const Partition& partition, const Allocation& ask) {
  if (wait.count == 0) wait.size = partition.types.Named(ask.size());
  wait.count += std::max(ask.remaining, 1);
  if (wait.keys.size() < kMostKeys) wait.keys.push_back(ask.key);
  wait.since = std::min(wait.since.value_or(ask.created), ask.created);
}

// How long until the group may preempt, if nothing else keeps it from doing so.
std::optional<absl::Duration> TimeToPreempt(const Partition& partition,
                                            const AskGroup& group,
                                            absl::Time now) {
  const Allocation& ask = group.first();
  const Gang* gang =
      group.kind == GroupKind::kGang ? group.application->gang.get() : nullptr;
  const bool may = gang != nullptr
                       ? gang->non_preempting == 0 && gang->IsComplete()
                       : group.kind != GroupKind::kAwaitsPlaceholder &&
                             ask.traits.allow_preempt_other &&
                             !ask.shape->pinned();
  const absl::Duration left =
      ask.created + group.application->queue->policy().preemption_delay - now;
  if (!may || !partition.config->preemption_enabled ||
      left <= absl::ZeroDuration() ||
      (group.reservation != nullptr &&
       group.reservation->waits_until.has_value()) ||
      !CouldPreempt(partition, group)) {
    return std::nullopt;
  }
  return left;
}

Reason FullReason(const Partition& partition, const Allocation& ask,
                  absl::Time now) {
  const AskGroup& group = *ask.group;
  if (group.kind == GroupKind::kAwaitsPlaceholder || group.application->on_hold)
    return FindBriefReason(partition, group);
  std::optional<Reason> lasting = FindLastingLackOfNodes(partition, group);
  const bool may_wait = !lasting.has_value() && !FindTooLowMaximum(group);
  Reason reason =
      lasting.has_value()
          ? *std::move(lasting)
          : FindReason(partition, group,
                       {.single = TakeCensus, .gang = TakeGangCensus});
  if (reason.code == absl::string_view(kReady)) return reason;
  if (const auto left =
          may_wait ? TimeToPreempt(partition, group, now) : std::nullopt) {
    return {.code = "preemption_delay",
            .message = absl::StrFormat(
                "may preempt in %d s; until then it %s",
                absl::ToInt64Seconds(absl::Ceil(*left, absl::Seconds(1))),
                reason.message),
            .remedy = absl::StrCat("wait, or shorten preemption.delay of ",
                                   group.application->queue->path)};
  }
  if (!IsLackOfRoom(reason)) return reason;

  const RoomSurvey room =
      SurveyRoom(partition, group, FindClosestDomain(partition, group));
  reason.remedy = FindWayOut(partition, ask, reason, room);
  if (!may_wait) return reason;
  const ReservationNotes notes =
      DescribeReservations(partition, group, room, now);
  absl::StrAppend(&reason.message, notes.message,
                  DescribeBarToPreempting(partition, group));
  reason.remedy += notes.remedy;
  return reason;
}

// With nothing counted in yet.
Wait& AddWait(const Partition& partition, const Allocation& ask, absl::Time now,
              Explanation& explanation) {
  return explanation.waits.emplace_back(
      Wait{.reason = FullReason(partition, ask, now),
           .ahead_in_application = CountAheadInApplication(ask)});
}

void AddReplacements(const Partition& partition, const Application& application,
                     absl::string_view key, Explanation& explanation) {
  if (application.placeholders() == 0) return;
  Wait wait{
      .reason = {
          .code = "awaits_replacement",
          .message =
              "waits for the shim to stop the placeholder that it replaces",
          .remedy = "the shim must confirm the PLACEHOLDER_REPLACED release"}};
  for (const Allocation* one : application.allocations.All()) {
    if (one->replacing() && (key.empty() || one->key == key))
      CountIn(wait, partition, *one);
  }
  if (wait.count > 0) explanation.waits.push_back(std::move(wait));
}

// Those of the nodes that its first asks could use.
void AddCordons(const Partition& partition, const Application& application,
                Explanation& explanation) {
  constexpr size_t kMostNamed = 5;
  const AskGroup* first = application.groups.first();
  if (first == nullptr || IsPinned(*first)) return;
  size_t count = 0;
  for (auto at = partition.controls->lower_bound({partition.qualified_name});
       at != partition.controls->end() &&
       at->first.partition == partition.qualified_name &&
       at->first.kind == ControlKind::kCordon;
       ++at) {
    const Node* node = partition.FindNode(at->first.name);
    if (node != nullptr && CoversAnyMember(*node, *first) &&
        ++count <= kMostNamed)
      explanation.controls.push_back(
          absl::StrCat("node ", Quoted(node->id), " is ",
                       Describe(ControlKind::kCordon, at->second)));
  }
  if (count > kMostNamed)
    explanation.controls.push_back(
        absl::StrCat(count - kMostNamed,
                     " more of the nodes that it could use are cordoned"));
}

void AddHolds(const Partition& partition, const Application& application,
              absl::string_view key, Explanation& explanation) {
  if (application.held == 0) return;
  const std::vector<Allocation*> all = application.allocations.All();
  for (const Held held : {Held::kForShim, Held::kForToken}) {
    Wait wait;
    for (const Allocation* one : all) {
      if (one->held != held || (!key.empty() && one->key != key)) continue;
      if (wait.count == 0) wait.reason = HoldReason(*one);
      CountIn(wait, partition, *one);
    }
    if (wait.count > 0) explanation.waits.push_back(std::move(wait));
  }
}

}  // namespace

std::optional<Explanation> Explain(const Partition& partition,
                                   absl::string_view id, absl::string_view key,
                                   absl::Time now) {
  const Application* application = partition.FindApplication(id);
  if (application == nullptr) {
    if (!partition.user_look_ups.Awaits(std::string(id))) return std::nullopt;
    return Explanation{
        .partition = partition.name,
        .waits = {
            {.reason = {
                 .code = "user_lookup",
                 .message = "waits for the groups of its user to be looked up",
                 .remedy = "check the system's user database, or have the shim "
                           "send the groups"}}}};
  }

  Explanation explanation{
      .partition = partition.name,
      .queue = application->queue->path,
      .state = application->state,
      .controls = DescribeControls(partition, *application)};
  AddCordons(partition, *application, explanation);
  AddReplacements(partition, *application, key, explanation);
  AddHolds(partition, *application, key, explanation);
  if (!key.empty()) {
    const Allocation* ask = application->allocations.FindKeyed(key);
    if (ask == nullptr || !ask->pending()) return explanation;
    CountIn(AddWait(partition, *ask, now, explanation), partition, *ask);
    return explanation;
  }
  for (const AskGroup* group : application->groups.Elements()) {
    if (explanation.waits.size() == kMostWaits) {
      ++explanation.more_waits;
      continue;
    }
    Wait& wait = AddWait(partition, group->first(), now, explanation);
    for (const auto& entry : group->asks)
      CountIn(wait, partition, *entry.second);
  }
  return explanation;
}

}  // namespace berth
