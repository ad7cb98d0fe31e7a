#ifndef BERTH_SCHEDULER_PARTITION_H_
#define BERTH_SCHEDULER_PARTITION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/config/config.h"
#include "core/type_table.h"
#include "scheduler/applications/application.h"
#include "scheduler/applications/ended_applications.h"
#include "scheduler/applications/user_look_ups.h"
#include "scheduler/asks/backlog.h"
#include "scheduler/asks/waiting_replays.h"
#include "scheduler/gangs/gangs.h"
#include "scheduler/journal/recorder.h"
#include "scheduler/ledger.h"
#include "scheduler/nodes/node_index.h"
#include "scheduler/options.h"
#include "scheduler/output.h"
#include "scheduler/pools/token_desk.h"
#include "scheduler/predicates/docket.h"
#include "scheduler/predicates/doubts.h"
#include "scheduler/predicates/vettings.h"
#include "scheduler/preemption/lenders.h"
#include "scheduler/preemption/overruns.h"
#include "scheduler/preemption/prospects.h"
#include "scheduler/queues/queue.h"
#include "scheduler/reservations/reservations.h"
#include "scheduler/retries.h"
#include "scheduler/rm_shared.h"
#include "scheduler/usage/meter.h"
#include "scheduler/usage/standings.h"

namespace berth {

// The state of one partition. It decides nothing: the functions that take a
// Step do.
//
// Members are destroyed last to first, so the tables that intern types and
// shapes must stay above everything that holds one.
struct Partition {
  Partition(SchedulerOptions options, RmShared& shared, Journal& journal)
      : options(std::move(options)),
        shared(shared),
        journal(journal),
        waiting_replays(shared.waiting_entries),
        user_look_ups(shared.waiting_entries) {}

  Node* FindNode(absl::string_view id) const {
    const auto found = nodes.find(id);
    return found == nodes.end() ? nullptr : found->second.get();
  }
  Application* FindApplication(absl::string_view id) const {
    const auto found = applications.find(id);
    return found == applications.end() ? nullptr : found->second.get();
  }

  SchedulerOptions options;
  RmShared& shared;
  // Of all RMs.
  Journal& journal;
  std::string rm;
  std::string name;
  // `[rm]name`.
  std::string qualified_name;
  absl::Time registered;
  std::shared_ptr<const PartitionConfig> config;
  // Whether a reload has removed it. It goes with its last application.
  bool draining = false;
  absl::Time state_since;

  TypeTable types;
  Recorder recorder{journal, shared.feed, types};
  ShapeTable shapes{types};
  StampClock stamps;
  NodeIndex node_index{types, shapes, stamps};
  Standings standings{types};
  Backlog backlog{types, shapes, node_index, standings, stamps, journal};
  Ledger ledger{*this};
  Reservations reservations{*this};
  Gangs gangs{backlog, reservations};
  Lenders lenders;
  Prospects prospects{*this};
  Overruns overruns;
  Retries retries{options.retry_interval};
  TokenDesk tokens{*this};
  Docket docket;
  Vettings vettings{*this};
  Doubts doubts{*this};
  UsageMeter meter{*this};
  // When to look for asks that lack only a node.
  absl::Time report_unschedulable_at = absl::InfiniteFuture();

  Queue root;
  // The keys point into the values.
  absl::flat_hash_map<absl::string_view, std::unique_ptr<Node>> nodes;
  absl::flat_hash_map<absl::string_view, std::unique_ptr<Application>>
      applications;
  AllocationSet foreign;
  // Numbers applications and allocations as they come.
  uint64_t arrivals = 0;
  uint64_t queues_made = 0;
  // Below root, at present.
  int64_t queue_count = 0;

  // By when they complete, then by arrival.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Application*> completing;
  EndedApplications ended;
  WaitingReplays waiting_replays;
  UserLookUps user_look_ups;
};

// One moment in the life of a partition, and where its replies go.
struct Step {
  Partition& partition;
  absl::Time now;
  Output& out;

  template <typename T>
  void Send(T reply) const {
    out.replies.emplace_back(std::move(reply));
  }
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PARTITION_H_
