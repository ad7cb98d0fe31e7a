#include "scheduler/apply/look_ahead.h"

namespace berth {
namespace {

void Prefetch(const Application& application) {
  PrefetchBytes(&application.queue, &application.hook);
  if (const RunMeter* meter = application.meter.get())
    PrefetchBytes(meter, meter + 1);
}

}  // namespace

void Prefetch(const Partition& partition, const AllocationEntry& entry) {
  __builtin_prefetch(entry.key.data());
  // The asks of one application mostly come together.
  if (entry.node.empty()) return;
  if (const Node* node = partition.FindNode(entry.node)) Prefetch(*node);
  if (const Application* application =
          partition.FindApplication(entry.application))
    Prefetch(*application);
}

void Prefetch(const Partition& partition, const ReleaseEntry& entry) {
  const Application* application = partition.FindApplication(entry.application);
  if (application == nullptr) return;
  Prefetch(*application);
  const Allocation* allocation = application->allocations.FindKeyed(entry.key);
  if (allocation == nullptr) return;
  Prefetch(*allocation);
  if (allocation->placed()) Prefetch(*allocation->node);
}

}  // namespace berth
