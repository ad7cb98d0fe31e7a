// To follow one entry's pointers is to wait for memory at each. So every loop
// here takes all entries one pointer further, and their waits overlap.

#include "scheduler/apply/look_ahead.h"

#include "absl/container/inlined_vector.h"

namespace berth {
namespace {

template <typename T>
using Few = absl::InlinedVector<const T*, kEntriesAhead>;

// It stops short of the rough needs, which are most of a hook and seldom used.
template <typename T>
void Prefetch(const TreeHook<T, Demand>& hook) {
  PrefetchBytes(&hook, static_cast<const ExactDemand*>(&hook.below) + 1);
  PrefetchObject<ExactDemand>(&hook.own);
}

void Prefetch(const Application& application) {
  PrefetchBytes(&application, &application.hook);
}

// What charging it or uncharging it touches, outside of itself.
void PrefetchSums(const Application& application) {
  PrefetchObject(application.meter.get());
  __builtin_prefetch(static_cast<const void*>(application.accounts.data()));
}

void Prefetch(const AskGroup& group) {
  PrefetchBytes(&group, &group.hook);
  Prefetch(group.hook);
}

// The next search moves the applications that have released work. Where a limit
// was reached, it then places the first ask that waits there.
void PrefetchWaiting(const Few<Application>& applications) {
  Few<Cohort> cohorts;
  for (const Application* application : applications) {
    if (application->cohort == nullptr || application->groups.empty()) continue;
    Prefetch(application->hook);
    Prefetch(*application->groups.first());
    const Cohort& cohort = *cohorts.emplace_back(application->cohort);
    __builtin_prefetch(&cohort);
    Prefetch(cohort.hook);
    PrefetchBytes(&cohort.share, &cohort + 1);
  }
  Few<AskGroup> groups;
  for (const Cohort* cohort : cohorts) {
    __builtin_prefetch(cohort->key);
    if (!cohort->gate.active && !cohort->queue->gate.active) continue;
    if (const AskGroup* group = cohort->applications.first()->groups.first())
      Prefetch(*groups.emplace_back(group));
  }
  for (const AskGroup* group : groups) {
    PrefetchObject(&group->first());
    PrefetchObject(&*group->asks.begin());
  }
}

}  // namespace

void Prefetch(const Partition& partition,
              absl::Span<const AllocationEntry> entries) {
  PrefetchBytes(entries.begin(), entries.end());
  Few<Application> applications;
  for (const AllocationEntry& entry : entries) {
    __builtin_prefetch(entry.key.data());
    // The asks of one application mostly come together.
    if (entry.node.empty()) continue;
    if (const Node* node = partition.FindNode(entry.node)) Prefetch(*node);
    if (const Application* found = partition.FindApplication(entry.application))
      Prefetch(*applications.emplace_back(found));
  }
  for (const Application* application : applications)
    PrefetchSums(*application);
}

void Prefetch(const Partition& partition,
              absl::Span<const ReleaseEntry> entries) {
  PrefetchBytes(entries.begin(), entries.end());
  for (const ReleaseEntry& entry : entries)
    partition.applications.prefetch(entry.application);

  Few<Application> applications;
  Few<std::string> keys;
  for (const ReleaseEntry& entry : entries) {
    const Application* found = partition.FindApplication(entry.application);
    if (found == nullptr) continue;
    Prefetch(*applications.emplace_back(found));
    __builtin_prefetch(keys.emplace_back(&entry.key)->data());
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    applications[i]->allocations.PrefetchKeyed(*keys[i]);
    PrefetchSums(*applications[i]);
  }

  Few<Allocation> allocations;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Application& application = *applications[i];
    if (const Allocation* likely = application.allocations.GuessKeyed(*keys[i]))
      PrefetchObject(allocations.emplace_back(likely));
    for (const Account* account : application.accounts) PrefetchObject(account);
    if (!application.history.empty())
      PrefetchObject(&*application.history.begin());
  }

  Few<Node> nodes;
  for (const Allocation* allocation : allocations) {
    __builtin_prefetch(allocation->key.data());
    if (allocation->placed()) Prefetch(*nodes.emplace_back(allocation->node));
  }
  PrefetchWaiting(applications);
  // The last allocation of its node takes over the slot of one that ends.
  for (const Node* node : nodes) {
    __builtin_prefetch(static_cast<const void*>(&node->allocations.back()));
    __builtin_prefetch(node->attributes.data());
  }
  for (const Node* node : nodes)
    __builtin_prefetch(&node->allocations.back()->slot);
}

}  // namespace berth
