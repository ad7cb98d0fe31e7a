#ifndef BERTH_SIMULATOR_TIMELINE_H_
#define BERTH_SIMULATOR_TIMELINE_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "simulator/simulation_log.h"
#include "simulator/summary.h"

namespace berth {

// The most that a wait in each class is. The last class has all longer ones.
inline constexpr absl::Duration kWaitClasses[] = {
    absl::ZeroDuration(), absl::Minutes(1), absl::Minutes(10),  absl::Hours(1),
    absl::Hours(6),       absl::Hours(24),  absl::Hours(7 * 24)};

// What the plots of one run show.
struct Timeline {
  static constexpr size_t kSlices = 240;
  // The mean in each of so many equal slices of the span.
  using Series = std::array<double, kSlices>;

  // Until the last job has ended or arrived.
  absl::Duration span;
  // By type, then by leaf. Of many leaves, all but the busiest few are summed
  // under the empty path.
  absl::btree_map<std::string, absl::btree_map<std::string, Series>> usage;
  // How many jobs waited. One that is unschedulable waits from its arrival on.
  Series backlog = {};
  // Of the jobs that finished.
  std::array<int64_t, std::size(kWaitClasses) + 1> waits = {};
};

Timeline MakeTimeline(const std::vector<Job>& jobs, const SimulationLog& log,
                      const Summary& summary);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TIMELINE_H_
