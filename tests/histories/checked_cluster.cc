#include "tests/histories/checked_cluster.h"

#include <algorithm>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/apply/decide.h"
#include "scheduler/views/explain.h"
#include "scheduler/views/invariants.h"
#include "scheduler/views/views.h"
#include "tests/reference/machine_laws.h"
#include "tests/reference/preemption.h"
#include "tests/reference/room.h"
#include "tests/reference/scheduler.h"
#include "tests/scheduler/harness/entries.h"

namespace berth::testing {
namespace {

using reference::NodesOf;

// Far more than any of these small clusters needs.
constexpr int64_t kMostSteps = 20'000;

void Require(bool holds, const std::string& fault) {
  if (!holds) throw std::runtime_error(fault);
}

std::string Name(const Allocation* one) {
  return absl::StrCat(one->application->id, "/", one->key);
}
std::string Name(const Node* node) { return node->id; }
template <typename T>
std::string Names(const std::vector<T*>& all) {
  return absl::StrJoin(
      all, ",", [](std::string* out, const T* one) { *out += Name(one); });
}

// A kind, a colon, and the details.
std::string Line(const PlaceAsk& d) {
  return absl::StrCat("place: ", Name(d.ask), " on ", Name(d.placement.node));
}
std::string Line(const PlaceGang& d) {
  return absl::StrCat("place gang: ", Name(d.ask), " on ",
                      Names(NodesOf(d.placements)));
}
std::string Line(const StartGangClock& d) {
  return absl::StrCat("start clock: ", d.application->id, " for ",
                      Line(d.alone));
}
std::string Line(const DropPlaceholders& d) {
  return absl::StrCat("drop: ", Names(d.placeholders));
}
std::string Line(const Unreserve& d) {
  return absl::StrCat("unreserve: ", Names(d.asks));
}
std::string Line(const EndWaits& /*d*/) { return "end waits:"; }
std::string Line(const StartReplacement& d) {
  return absl::StrCat(
      d.placement.node == d.placeholder->node ? "replace: "
                                              : "replace elsewhere: ",
      Name(d.placeholder), " by ", Name(d.ask), " on ", Name(d.placement.node));
}
std::string Line(const ReserveRequiredNode& d) {
  return absl::StrCat("reserve a required node: ", Name(d.placement.node),
                      " for ", Name(d.ask));
}
std::string Line(const JoinLine& d) {
  if (!d.line) return "wait for nodes: " + Name(d.ask);
  return absl::StrCat(d.line->account != nullptr ? "wait for a limit: "
                                                 : "wait for a maximum: ",
                      Name(d.ask), " in ", d.line->queue->path);
}
std::string Line(const Book& d) {
  const Booking& booking = d.booking;

  const char* kind =
      booking.crowded_out ? "crowded out"
      : d.placements.empty()
          ? (booking.limits.empty() ? "claim nothing" : "claim quota")
      : booking.horizon < booking.start ? "claim nodes late"
      : d.placements.size() > 1         ? "claim nodes for gang"
                                        : "claim nodes";
  return absl::StrCat(kind, ": ", Names(NodesOf(d.placements)), " and ",
                      booking.limits.size(), " limits for ", Name(d.ask),
                      " start ", booking.start - booking.made_at, " horizon ",
                      booking.horizon - booking.made_at);
}
std::string Line(const Preempt& d) {
  const bool elsewhere =
      std::ranges::any_of(d.victims, [&](const Allocation* victim) {
        return std::ranges::count(NodesOf(d.placements), victim->node) == 0;
      });
  const char* kind = d.ask->group->kind == GroupKind::kGang ? "preempt for gang"
                     : d.ask->shape->pinned()               ? "preempt for node"
                     : elsewhere ? "preempt for quota"
                                 : "preempt";
  return absl::StrCat(kind, ": ", Names(d.victims), " for ", Name(d.ask),
                      " on ", Names(NodesOf(d.placements)));
}
std::string Line(const std::optional<Decision>& decision) {
  return decision
             ? std::visit([](const auto& one) { return Line(one); }, *decision)
             : "nothing";
}

}  // namespace

CheckedCluster::CheckedCluster(const std::string& queues,
                               const SchedulerOptions& options,
                               ShimOffers offers, bool machines)
    : context_(options),
      machines_(machines),
      eager_(options.retry_interval == absl::ZeroDuration()),
      now_(kStart) {
  Require(
      context_
          .Step("rm",
                Registration{.config = LoadConfig(queues), .offers = offers},
                now_, out_)
          .fault.ok(),
      "not registered");
}

void CheckedCluster::Send(Input event) {
  context_.Step("rm", std::move(event), now_, out_);
  CheckBooks();
}

void CheckedCluster::Reload(const std::string& queues) {
  Require(
      context_.Step("rm", NewQueues{LoadConfig(queues)}, now_, out_).fault.ok(),
      "not reloaded");
  CheckBooks();
}

void CheckedCluster::SettleUnchecked() {
  for (int64_t calls = 0;
       !context_.Step("rm", DecideNow{.steps = 3}, now_, out_).at_rest;
       ++calls) {
    Require(calls < kMostSteps, "it does not come to rest");
    CheckBooks();
  }
  CheckBooks();
}

void CheckedCluster::Settle() {
  if (!partition().options.pools.empty()) return SettleUnchecked();
  for (int64_t steps = kMostSteps;;) {
    context_.Step("rm", DecideNow{.steps = 0}, now_, out_);
    CheckBooks();
    const std::optional<Decision> foreseen =
        steps % 8 == 0 ? Look() : std::nullopt;
    const std::optional<Decision> decision =
        NextDecision(partition(), now_, steps);
    Require(steps > 0, "it does not come to rest; next: " + Line(decision));
    if (foreseen.has_value())
      Require(decision == foreseen,
              "planning or explaining has changed: " + Line(foreseen));
    if (eager_ && !machines_) {
      const std::optional<Decision> expected =
          reference::FindDecision(partition(), now_);
      if (decision != expected) {
        throw std::runtime_error(absl::StrCat("decided {", Line(decision),
                                              "} and the reference {",
                                              Line(expected), "}"));
      }
    }
    if (!decision) {
      --steps;
      if (context_.NextDeadline("rm").value_or(absl::InfiniteFuture()) <= now_)
        continue;
      const Allocation* fitting =
          eager_ && machines_
              ? reference::FindFitting(partition(), now_, tally_)
              : nullptr;
      if (fitting != nullptr)
        throw std::runtime_error("waits beside room: " + Name(fitting));
      return;
    }

    const std::string line = Line(decision);
    ++tally_[line.substr(0, line.find(':'))];
    if (const auto* plan = std::get_if<Preempt>(&*decision)) CheckPlan(*plan);
    if (machines_) reference::CheckMachines(partition(), *decision, tally_);
    if (watcher_) watcher_(*decision);
    const size_t first_reply = out_.replies.size();
    CarryOut({partition(), now_, out_}, *decision);
    CheckGangs(*decision, first_reply);
  }
}

void CheckedCluster::Advance(absl::Duration duration) {
  const absl::Time end = now_ + duration;
  Settle();
  while (now_ < end) {
    JumpTowards(end);
    Settle();
  }
}

void CheckedCluster::JumpTowards(absl::Time time) {
  now_ = std::min(time, context_.NextDeadline("rm").value_or(time));
}

std::string CheckedCluster::NextForReference() {
  return Line(reference::FindDecision(partition(), now_));
}

void CheckedCluster::CheckPlan(const Preempt& plan) {
  const std::vector<reference::Unit> walk = reference::Walk(partition());
  const reference::Unit& unit = *std::ranges::find(
      walk, plan.ask, [](const reference::Unit& one) { return &one.first(); });
  const std::string line = Line(plan);
  const std::vector<reference::Target> targets =
      reference::TargetsAmong(plan.victims, {});
  Require(reference::Flatten(targets) == plan.victims,
          "stops part of a gang: " + line);
  if (unit.pinned()) return;
  const auto suffice = [&](const reference::Victims& victims) {
    return reference::CanRun(unit, NodesOf(plan.placements), victims) &&
           reference::DevicesWillHold(unit, plan.placements, victims);
  };
  Require(
      plan.placements.size() == unit.members.size() && suffice(plan.victims),
      "stops work in vain: " + line);
  for (const reference::Target& target : targets) {
    const std::string law =
        reference::BrokenLaw(unit, plan.ask->traits.priority, {}, target, now_);
    Require(law.empty(), absl::StrCat("breaks the law ", law, ": ", line));
    std::vector<reference::Target> others = targets;
    std::erase(others, target);
    Require(!suffice(reference::Flatten(others)),
            absl::StrCat("could spare ", Names(target), ": ", line));

    const Queue& theirs = *target.front()->application->queue;
    if (target.size() > 1) ++tally_["stop a whole gang"];
    if (&theirs == unit.application->queue)
      ++tally_["stop work in its own leaf"];
    if (theirs.policy().scavenger) ++tally_["stop a scavenger"];
    if (theirs.policy().min_runtime > absl::ZeroDuration())
      ++tally_["stop work after its minimum"];
  }
  reference::Types wanted;
  for (const auto& amount : unit.total) wanted.insert(amount.type);
  const std::optional<bool> last_resort =
      reference::IsLastResort(unit, wanted, targets, {});
  // A gang's members are judged one after another.
  Require(last_resort.has_value() || unit.gang,
          "breaks the law Surplus: " + line);
  if (last_resort == true) ++tally_["take a queue below its guarantee"];
}

void CheckedCluster::CheckGangs(const Decision& decision, size_t first_reply) {
  for (size_t i = first_reply; i < out_.replies.size(); ++i) {
    const auto* placed = std::get_if<Placed>(&out_.replies[i]);
    if (placed == nullptr || !placed->traits.placeholder) continue;
    const Application& application =
        *partition().FindApplication(placed->application);
    const bool left_some = std::ranges::any_of(
        application.allocations.All(), [](const Allocation* one) {
          return one->traits.placeholder && one->pending();
        });
    Require(application.gang->wanted->empty() ||
                (std::holds_alternative<PlaceGang>(decision) && !left_some),
            "partly placed the gang " + application.id);
  }
}

std::optional<Decision> CheckedCluster::Look() {
  const Plan plan = PlanNext(partition()).value_or(Plan());
  for (const auto& [id, application] : partition().applications)
    Explain(partition(), id, "", now_);
  CheckBooks();
  return plan.decision;
}

void CheckedCluster::CheckBooks() {
  const std::vector<std::string> faults = CheckInvariants(partition());
  Require(faults.empty(), absl::StrJoin(faults, "\n"));
}

}  // namespace berth::testing
