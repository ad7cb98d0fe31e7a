#ifndef BERTH_SIMULATOR_TRACES_SIGHTINGS_H_
#define BERTH_SIMULATOR_TRACES_SIGHTINGS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"

namespace berth {

// What one row of an accounting dump says of a job. A dump of each period in
// which the job waited or ran has such a row.
struct Sighting {
  // The same in all rows of the job.
  std::string key;
  std::optional<absl::Duration> start;
  // As of the dump.
  absl::Duration run_time;
  bool unfinished = false;
};

// Puts together the rows that are of one job.
class Sightings {
 public:
  struct Job {
    // Its place in the trace.
    size_t index = 0;
    absl::Duration run_time;
  };

  // If the job is new, it has the place `next`.
  Job Add(const Sighting& sighting, size_t next);
  // How many jobs had not ended in any row.
  int64_t CountUnfinished() const;

 private:
  struct Stretch {
    std::optional<absl::Duration> start;
    absl::Duration length;
  };
  struct Known {
    size_t index = 0;
    bool unfinished = true;
    // There are several if the dumps cut jobs off at the ends of their periods.
    std::vector<Stretch> stretches;
  };

  absl::flat_hash_map<std::string, Known> known_;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_SIGHTINGS_H_
