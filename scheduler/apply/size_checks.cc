#include "scheduler/apply/size_checks.h"

#include "absl/strings/str_format.h"
#include "core/text.h"

namespace berth {
namespace {

// Both are at least 0.
bool Overflows(int64_t sum, int64_t amount, int64_t times = 1) {
  return __builtin_mul_overflow(amount, times, &amount) ||
         __builtin_add_overflow(sum, amount, &sum);
}

absl::Status Overflow(const Partition& partition, TypeId type,
                      absl::string_view sum) {
  return absl::OutOfRangeError(
      absl::StrFormat("the quantity of %s would overflow %s",
                      Quoted(partition.types.name(type)), sum));
}

int64_t Used(const Node& node, TypeId type) {
  return node.allocated.Get(type) + node.occupied.Get(type);
}

}  // namespace

absl::Status CheckCharge(const Partition& partition, const Node& node,
                         const Resource& size, Foreign foreign,
                         const Allocation* replaced) {
  const Node* from = replaced == nullptr ? nullptr : replaced->node;
  for (const auto& [type, amount] : size) {
    const int64_t freed = from == nullptr ? 0 : replaced->size().Get(type);
    if (Overflows(Used(node, type) - (from == &node ? freed : 0), amount)) {
      return Overflow(partition, type, "the node's usage");
    }
    if (foreign == Foreign::kNo &&
        Overflows(partition.root.allocated.Get(type) - freed, amount)) {
      return Overflow(partition, type, "the partition's usage");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPending(const Partition& partition, const Resource& size,
                          int32_t count, const Allocation* replaced) {
  for (const auto& [type, amount] : size) {
    const int64_t freed =
        replaced == nullptr ? 0
                            : replaced->size().Get(type) * replaced->remaining;
    if (Overflows(partition.root.pending.Get(type) - freed, amount, count)) {
      return Overflow(partition, type, "the partition's pending total");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckRmLimit(absl::string_view what, int64_t present, int64_t more,
                          int64_t limit) {
  if (more <= 0 || present + more <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the resource manager has %d %s; %d more would pass the limit of %d",
      present, what, more, limit));
}

absl::Status CheckNode(const Partition& partition, const Node& node,
                       const Resource& capacity,
                       const Resource& reported_occupied) {
  for (const auto& [type, amount] : capacity) {
    if (Overflows(partition.root.total.Get(type) - node.capacity->Get(type),
                  amount)) {
      return Overflow(partition, type, "the partition's capacity");
    }
  }
  for (const auto& [type, amount] : reported_occupied) {
    if (Overflows(Used(node, type) - node.reported_occupied->Get(type),
                  amount)) {
      return Overflow(partition, type, "the node's usage");
    }
  }
  return absl::OkStatus();
}

}  // namespace berth
