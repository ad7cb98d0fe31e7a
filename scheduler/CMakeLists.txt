berth_library(scheduler
  applications/admission.cc
  applications/ended_applications.cc
  applications/lifecycle.cc
  applications/user_look_ups.cc
  asks/allocation.cc
  asks/allocation_entries.cc
  asks/backlog.cc
  asks/backlog_search.cc
  asks/counted_asks.cc
  asks/obstacle.cc
  asks/order.cc
  asks/parking.cc
  asks/releases.cc
  asks/shape.cc
  asks/unschedulable.cc
  asks/waiting_replays.cc
  carry_out.cc
  cluster_context.cc
  decide.cc
  entry_checks.cc
  events.cc
  explain/census.cc
  explain/explain.cc
  explain/reason.cc
  gangs/gangs.cc
  gangs/replacement.cc
  gangs/timeout.cc
  gangs/trial.cc
  holds/holds.cc
  holds/pursue.cc
  journal/event_ring.cc
  journal/event_wording.cc
  journal/recorder.cc
  journal/recorder_layout.cc
  ledger.cc
  nodes/node_entries.cc
  nodes/node_index.cc
  nodes/selector.cc
  nodes/shape_sieve.cc
  output.cc
  overflow.cc
  pools/pool_gate.cc
  pools/scope.cc
  pools/token_desk.cc
  predicates/answers.cc
  predicates/docket.cc
  predicates/doubts.cc
  predicates/questions.cc
  predicates/vettings.cc
  preemption/above_maximum.cc
  preemption/between_queues.cc
  preemption/for_required_node.cc
  preemption/laws.cc
  preemption/lenders.cc
  preemption/offer.cc
  preemption/overruns.cc
  preemption/prospects.cc
  preemption/victims.cc
  queues/account.cc
  queues/placement.cc
  queues/queue_tree.cc
  reservations/choose_nodes.cc
  reservations/reservations.cc
  resource_manager.cc
  timers.cc
  usage/meter.cc
  usage/standings.cc
  views/brief_views.cc
  views/config_changes.cc
  views/health_views.cc
  views/invariants.cc
  views/outlines.cc
  views/preview.cc
  views/queue_room.cc
  views/samples.cc
  views/usage_views.cc
  views/views.cc
  views/waits.cc)
target_link_libraries(berth_scheduler PUBLIC berth_core absl::int128)

# What every placement runs through is one unit, so that it can be inlined. That
# gains what link-time optimization would, without its cost in each program.
get_target_property(sources berth_scheduler SOURCES)
set(hot ${sources})
list(FILTER hot INCLUDE REGEX
  "^(asks|holds|journal|nodes)/|^[a-z_]+\\.cc|lifecycle|lenders|overruns|laws")
list(FILTER hot EXCLUDE REGEX "selector|unschedulable|wording|layout")
set(views ${sources})
list(FILTER views INCLUDE REGEX "^(views|explain)/|unschedulable")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP rest)
set_source_files_properties(${hot} PROPERTIES UNITY_GROUP hot)
set_source_files_properties(${views} PROPERTIES UNITY_GROUP views)
set_target_properties(berth_scheduler PROPERTIES UNITY_BUILD_MODE GROUP)
target_compile_options(berth_scheduler PRIVATE $<$<CONFIG:Release>:-O3>)
