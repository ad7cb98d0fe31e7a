#include "scheduler/asks/counted_asks.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scheduler/overflow.h"

namespace berth {

Allocation& SplitOff(Partition& partition, Allocation& ask) {
  if (ask.dialect != Dialect::kAsks) return ask;
  auto copy = std::make_unique<Allocation>(ask);
  copy->remaining = 0;
  copy->group = nullptr;
  ask.has_token = false;
  copy->arrival = ++partition.arrivals;
  return ask.application->allocations.AddCounted(std::move(copy));
}

void DropIfSpent(Allocation& ask, const Allocation& split) {
  if (&ask != &split && ask.remaining == 0)
    ask.application->allocations.Remove(ask);
}

// The time of registration keeps it apart from the ids of an earlier life,
// which the shim may still replay.
void GiveId(const Partition& partition, Allocation& split) {
  if (split.dialect != Dialect::kAsks) return;
  AllocationSet& set = split.application->allocations;
  std::string id =
      absl::StrCat(absl::Hex(absl::ToUnixNanos(partition.registered)), "-",
                   absl::Hex(split.arrival));
  while (set.FindById(id) != nullptr) id += '+';
  set.SetId(split, std::move(id));
}

Allocation* PutBack(const Step& step, Allocation& split) {
  Partition& partition = step.partition;
  partition.tokens.Return(split);
  AllocationSet& set = split.application->allocations;
  const absl::Status fault = CheckPending(partition, split.size(), 1, nullptr);
  if (!fault.ok()) {
    step.Send(AllocationRejected{.application = split.application->id,
                                 .key = split.key,
                                 .reason = std::string(fault.message()),
                                 .dialect = split.dialect});
    partition.vettings.Close(split);
    set.Remove(split);
    return nullptr;
  }

  Allocation* keyed = set.FindKeyed(split.key);
  if (keyed == nullptr) keyed = &set.AddKeyed(set.Remove(split));
  if (keyed == &split) {
    partition.ledger.AddPending(split, 1);
    return &split;
  }

  // If the shim has sent the key again since, with another size, that stands.
  const bool joins = keyed->pending() && keyed->dialect == Dialect::kAsks &&
                     keyed->shape == split.shape;
  if (joins) partition.ledger.AddPending(*keyed, 1);
  set.Remove(split);
  return joins ? keyed : nullptr;
}

}  // namespace berth
