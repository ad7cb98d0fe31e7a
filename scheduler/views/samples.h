#ifndef BERTH_SCHEDULER_VIEWS_SAMPLES_H_
#define BERTH_SCHEDULER_VIEWS_SAMPLES_H_

// The numbers that metrics show of a partition, copied as those of views.h are.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/model/journal/tallies.h"

namespace berth {

struct Partition;

// A user or group with live applications under one of a queue's limits.
struct AccountSample {
  bool is_group = false;
  std::string name;
  NamedResource allocated;
  NamedResource max;
  int64_t running = 0;
  // 0 is no limit.
  int64_t max_applications = 0;
};

struct QueueSample {
  std::string path;
  // Whether it is a leaf, or a reload has left it applications.
  bool runs_applications = false;
  NamedResource guaranteed;
  NamedResource max;
  NamedResource allocated;
  NamedResource pending;
  NamedResource preempting;
  int64_t max_applications = 0;
  QueueTally tally;
  // When the oldest pending ask of its own applications was created.
  std::optional<absl::Time> oldest_ask;
  std::vector<AccountSample> accounts;
};

struct NodesSample {
  // How many nodes use up to 10% of a type, up to 20%, and so on.
  using Tenths = std::array<int64_t, 10>;

  int64_t nodes = 0;
  int64_t draining = 0;
  absl::btree_map<std::string, Tenths> usage;
};

std::optional<QueueSample> SampleQueue(const Partition& partition,
                                       absl::string_view path);
struct QueueCensus {
  // The first `most`: those of the configuration before dynamic ones, then the
  // shallower, then by name.
  std::vector<std::string> paths;
  int64_t omitted = 0;
  // Of all of them.
  PerState live;
};
QueueCensus CountQueues(const Partition& partition, size_t most);
NodesSample SampleNodes(const Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_SAMPLES_H_
