#ifndef BERTH_SIMULATOR_WAITING_ROOM_H_
#define BERTH_SIMULATOR_WAITING_ROOM_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/time/time.h"
#include "simulator/workload.h"

namespace berth {

// Keeps the tail of a huge backlog from the scheduler, where each waiting job
// takes kilobytes and each waiting gang takes time. A job stays outside only
// while more jobs just like it wait inside than the nodes could run at once, so
// it could not have been next.
class WaitingRoom {
 public:
  // Refers to `jobs`. Lets everyone in while fewer than `crowd` wait inside.
  WaitingRoom(const std::vector<Job>& jobs,
              const std::vector<SimulatedNode>& nodes, int64_t crowd);

  // Returns whether the job goes in at once.
  bool Arrive(uint32_t job);
  // For a job inside that has started or been refused. Returns the one that
  // goes in in its place, if any.
  std::optional<uint32_t> Leave(uint32_t job);

  // How many have had to stay outside.
  int64_t kept_out() const { return kept_out_; }

 private:
  // Shape, owner and priority; then estimate and time limit, since backfill
  // lets a shorter job pass a longer one.
  using Likeness = std::tuple<const JobShape*, const JobOwner*, int32_t,
                              int32_t, absl::Duration>;

  Likeness LikenessOf(uint32_t job) const;
  int64_t MostAtOnce(const JobShape& shape) const;

  const std::vector<Job>& jobs_;
  const int64_t crowd_;
  absl::btree_map<std::string, double> capacity_;
  int64_t all_inside_ = 0;
  int64_t kept_out_ = 0;
  // Neither has an entry for none.
  absl::flat_hash_map<Likeness, int64_t> inside_;
  absl::node_hash_map<Likeness, std::deque<uint32_t>> outside_;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_WAITING_ROOM_H_
