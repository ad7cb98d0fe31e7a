#ifndef BERTH_RMPROXY_WIRE_ENTRIES_H_
#define BERTH_RMPROXY_WIRE_ENTRIES_H_

#include <algorithm>
#include <string>

#include "absl/strings/string_view.h"
#include "scheduler/model/input.h"

// The parts of allocations and releases that take more than copying.
namespace berth {

// Each entry would have a copy of its rmID, so with a longer one partition
// names stay bare, and the scheduler qualifies them one at a time.
inline constexpr size_t kCopiedRmBytes = 128;

// Qualifies partition names. Few entries name another than the one before.
class PartitionNames {
 public:
  explicit PartitionNames(const std::string& rm)
      : rm_(rm), qualified_(Spell("")) {}

  const std::string& Qualify(absl::string_view name) {
    if (name != name_) {
      name_ = std::string(name);
      qualified_ = Spell(name);
    }
    return qualified_;
  }

 private:
  std::string Spell(absl::string_view name) const {
    return rm_.size() > kCopiedRmBytes ? std::string(name)
                                       : QualifyPartition(rm_, name);
  }

  const std::string& rm_;
  std::string name_;
  std::string qualified_;
};

// Gives the entry its details, if there are any, and the times that they state.
void SetDetails(AskDetails details, AllocationEntry& entry);
// From the tags of an Allocation.
Foreign ForeignOf(const AllocationEntry& entry);

// For any number, known or not.
Termination DecodeTermination(int type);
int EncodeTermination(Termination termination);

// Each entry has its own copy of the qualified partition name.
template <typename Entry>
size_t BytesOf(const std::vector<Entry>& entries, const std::string& rm) {
  return entries.size() * (sizeof(Entry) + std::min(rm.size(), kCopiedRmBytes));
}

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_ENTRIES_H_
