#ifndef BERTH_SCHEDULER_BOOKS_PARTITION_H_
#define BERTH_SCHEDULER_BOOKS_PARTITION_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/books/domain_room.h"
#include "scheduler/books/ended_applications.h"
#include "scheduler/books/gpu_mixes.h"
#include "scheduler/books/ledger.h"
#include "scheduler/books/notifier.h"
#include "scheduler/books/predicates/predicates.h"
#include "scheduler/books/run_history.h"
#include "scheduler/books/run_log.h"
#include "scheduler/books/token_requests.h"
#include "scheduler/books/topology.h"
#include "scheduler/books/user_look_ups.h"
#include "scheduler/books/waiting_replays.h"

namespace berth {

// The state of one partition. It decides nothing: planning/ reads it, as
// const, and apply/ changes it.
//
// Members are destroyed last to first, so the change log, and the tables that
// intern types and shapes, must stay above everything that uses them.
struct Partition : PartitionIdentity {
  Partition(SchedulerOptions options, RmShared& shared, Journal& journal)
      : options(std::move(options)),
        shared(shared),
        journal(journal),
        waiting_replays(shared.waiting_entries, changes),
        user_look_ups(shared.waiting_entries, changes) {}

  Node* FindNode(absl::string_view id) const {
    return berth::FindNode(nodes, id);
  }
  Application* FindApplication(absl::string_view id) const {
    const auto found = applications.find(id);
    return found == applications.end() ? nullptr : found->second.get();
  }

  // Null unless it is in force.
  const ControlTerms* FindControl(ControlKind kind,
                                  const std::string& name) const {
    if (controls == nullptr || controls->empty()) return nullptr;
    const auto found = controls->find({qualified_name, kind, name});
    return found == controls->end() ? nullptr : &found->second;
  }
  // The nearest queue from `queue` up that is paused, or null.
  const Queue* FindPaused(const Queue* queue) const {
    while (queue != nullptr &&
           FindControl(ControlKind::kPause, queue->path) == nullptr)
      queue = queue->parent;
    return queue;
  }

  SchedulerOptions options;
  RmShared& shared;
  // Of all RMs.
  Journal& journal;
  // Of all partitions. Null in a forecast, and until a restore is whole.
  Controls* controls = nullptr;
  // When to lift those of the applications that have not come back.
  absl::Time prune_controls_at = absl::InfiniteFuture();
  ChangeLog changes{shared.record_ids};
  RecordHook record;
  // Unique in the registration.
  uint64_t number = 0;
  absl::Time registered;
  // Whether a reload has removed it. It goes with its last application.
  bool draining = false;
  absl::Time state_since;

  TypeTable types;
  RunLog runs{qualified_name, types, journal};
  Recorder recorder{qualified_name, journal, shared.feed, types, runs};
  ShapeTable shapes{types};
  StampClock stamps;
  Topology topology;
  // Reading these four brings them up to date, which changes no answer.
  mutable NodeIndex node_index{types, shapes, stamps};
  mutable NodeOutlook outlook{nodes, shapes, node_index};
  mutable VictimCache victim_cache{node_index, root};
  mutable DomainRoom domain_room{topology};
  GpuMixes gpu_mixes{types, shapes, nodes, node_index};
  UsageHistoryOrder history_order{types};
  RetryRounds retries{options.retry_interval};
  Backlog backlog{root,          types,  shapes,  node_index,
                  history_order, stamps, retries, journal};
  BacklogWalk walk{backlog};
  Claims claims{root, backlog, node_index, notifier};
  Reservations reservations{backlog,  claims,   ledger,
                            recorder, notifier, changes};
  Gangs gangs{backlog, reservations, changes};
  VictimIndex victim_index;
  OverQuotaTimers over_quota{changes};
  TimeLimits time_limits;

  UsageMeter meter{types, root, nodes, journal};
  Notifier notifier{{gpu_mixes, node_index, outlook, topology, claims,
                     victim_cache, victim_index, retries, meter, time_limits,
                     over_quota, gangs, reservations, backlog}};
  Ledger ledger{root,         shared,   backlog,  gangs,    claims,
                reservations, topology, recorder, notifier, changes};
  TokenRequests tokens{qualified_name, options, shared, backlog, gangs};
  Predicates predicates{shared, nodes, node_index, backlog, gangs};
  // When to look for asks that lack only a node.
  absl::Time report_unschedulable_at = absl::InfiniteFuture();

  Queue root;
  NodesById nodes;
  // The keys point into the values.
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
  RunHistory run_history{options.remembered_runs};
  WaitingReplays waiting_replays;
  UserLookUps user_look_ups;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_PARTITION_H_
