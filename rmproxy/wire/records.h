#ifndef BERTH_RMPROXY_WIRE_RECORDS_H_
#define BERTH_RMPROXY_WIRE_RECORDS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "rmproxy/outbox.h"
#include "scheduler/model/checkpoint.h"

namespace berth {

// Records as bytes. Each is a version, a kind, the number of its partition, the
// fields of record_fields.h, and a checksum.
//
// A struct or list is a count and its members. Integers are varints, a time is
// exact to the nanosecond, and what may be absent has a flag before it.

// 32 bits of XXH3, seeded with the id. It is stored lowest byte first.
uint32_t ChecksumOfRecord(uint64_t id, absl::string_view bytes);

// Fills one part of a commit.
class RecordWriter final : public RecordSink {
 public:
  void Put(uint64_t id, uint64_t partition, RecordRef record) override;
  void Erase(uint64_t id) override { part_.erase.push_back(id); }
  bool full() const override;

  CommitPart Take() && { return std::move(part_); }

 private:
  CommitPart part_;
  // For the record in hand.
  std::string scratch_;
  // Each key keeps its address from being used again.
  absl::flat_hash_map<Size, std::string> sizes_;
};

// Ids and bytes.
using RawRecords = std::vector<std::pair<uint64_t, std::string>>;

// Reads the records of a commit, with their times on this instance's clock, and
// sorts them for restoring. Fails with DATA_LOSS if any is damaged, missing,
// repeated or of a later release.
absl::StatusOr<std::shared_ptr<Checkpoint>> ReadRecords(RawRecords records,
                                                        absl::Time now);

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_RECORDS_H_
