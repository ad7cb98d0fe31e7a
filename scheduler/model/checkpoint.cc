#include "scheduler/model/checkpoint.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

// Records are large, so each is moved once.
template <typename Record, typename KeyOf>
void SortRecords(std::vector<Record>& records, const KeyOf& key_of) {
  std::vector<std::pair<decltype(key_of(records.front())), Record*>> order;
  order.reserve(records.size());
  for (Record& record : records) order.emplace_back(key_of(record), &record);
  std::ranges::sort(order);
  std::vector<Record> sorted;
  sorted.reserve(records.size());
  for (const auto& entry : order) sorted.push_back(std::move(*entry.second));
  records = std::move(sorted);
}

}  // namespace

absl::Status DamagedCheckpoint(absl::string_view cause) {
  return absl::DataLossError(absl::StrCat("the records cannot be restored (",
                                          cause,
                                          "); register anew and replay"));
}

void SortForRestoring(Checkpoint& checkpoint) {
  const auto by_number = [](const auto& record) { return record.number; };
  for (auto& [number, partition] : checkpoint.partitions) {
    // Parents come before their children, placeholders before their partners,
    // and what runs before the asks that must join it.
    SortRecords(partition.queues,
                [](const QueueRecord& one) { return one.path; });
    SortRecords(partition.nodes, [](const NodeRecord& one) { return one.id; });
    SortRecords(partition.applications,
                [](const ApplicationRecord& one) { return one.arrival; });
    SortRecords(partition.allocations, [](const AllocationRecord& one) {
      return std::tuple(one.remaining != 0, one.replaces != 0, one.arrival);
    });
    SortRecords(partition.reservations, by_number);
    SortRecords(partition.replays, by_number);
    SortRecords(partition.look_ups, by_number);
    SortRecords(partition.deferred, by_number);
  }
}

}  // namespace berth
