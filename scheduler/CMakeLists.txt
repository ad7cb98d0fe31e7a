berth_library(scheduler
  apply/allocation_entries.cc
  apply/application_entries.cc
  apply/carry_out.cc
  apply/controls.cc
  apply/decide.cc
  apply/devices.cc
  apply/holds.cc
  apply/lifecycle.cc
  apply/look_ahead.cc
  apply/node_entries.cc
  apply/placeholders.cc
  apply/predicates/answers.cc
  apply/predicates/questions.cc
  apply/queue_tree.cc
  apply/releases.cc
  apply/run_times.cc
  apply/size_checks.cc
  apply/step_context.cc
  apply/unschedulable.cc
  apply/work_tags.cc
  books/backlog/backfill.cc
  books/backlog/backlog.cc
  books/backlog/failures.cc
  books/backlog/heads.cc
  books/backlog/order.cc
  books/backlog/parking.cc
  books/backlog/search.cc
  books/claims.cc
  books/domain_room.cc
  books/ended_applications.cc
  books/gangs.cc
  books/gpu_mixes.cc
  books/ledger.cc
  books/node_index.cc
  books/node_outlook.cc
  books/over_quota_timers.cc
  books/predicates/pending_calls.cc
  books/predicates/predicate_state.cc
  books/predicates/predicates.cc
  books/recorder.cc
  books/recorder_layout.cc
  books/reservations.cc
  books/run_history.cc
  books/run_log.cc
  books/token_requests.cc
  books/topology.cc
  books/trial.cc
  books/usage_meter.cc
  books/user_look_ups.cc
  books/victim_cache.cc
  books/victim_index.cc
  books/waiting_replays.cc
  checkpoint/restore.cc
  checkpoint/restore_queues.cc
  checkpoint/restore_work.cc
  checkpoint/write.cc
  cluster_context.cc
  forecast/forecast.cc
  forecast/play.cc
  forecast/restore.cc
  forecast/snapshot.cc
  model/account.cc
  model/allocation.cc
  model/application.cc
  model/change_log.cc
  model/checkpoint.cc
  model/controls.cc
  model/devices.cc
  model/domain.cc
  model/gpu_mix.cc
  model/input.cc
  model/journal/event_ring.cc
  model/node_room.cc
  model/output.cc
  model/queue.cc
  model/quota.cc
  model/reservation.cc
  model/room.cc
  model/selector_slots.cc
  model/shape.cc
  model/token.cc
  model/usage_timeline.cc
  planning/domains.cc
  planning/gang.cc
  planning/nodes_to_claim.cc
  planning/packing.cc
  planning/placement.cc
  planning/placement_rules.cc
  planning/planner.cc
  planning/preemption/above_maximum.cc
  planning/preemption/cheapest.cc
  planning/preemption/for_asks.cc
  planning/preemption/laws.cc
  planning/preemption/offer.cc
  planning/preemption/reach.cc
  planning/preemption/victims.cc
  planning/reserving.cc
  planning/wait_reasons.cc
  resource_manager.cc
  resource_manager_checkpoints.cc
  views/config_changes.cc
  views/controls.cc
  views/event_wording.cc
  views/explain.cc
  views/health_views.cc
  views/invariants.cc
  views/preview.cc
  views/queue_views.cc
  views/samples.cc
  views/usage_views.cc
  views/views.cc
  views/waiting/barring_laws.cc
  views/waiting/gang_census.cc
  views/waiting/node_census.cc
  views/waiting/reservation_notes.cc
  views/waiting/room_survey.cc
  views/waiting/way_out.cc
  views/waiting/work_ahead.cc)
target_link_libraries(berth_scheduler PUBLIC berth_core absl::int128 absl::node_hash_map)

# What every placement runs through is one unit, so that it can be inlined. That
# gains what link-time optimization would, without its cost in each program.
get_target_property(sources berth_scheduler SOURCES)
set(cold ${sources})
list(FILTER cold INCLUDE REGEX
  "preemption/|apply/predicates/|token|queue_tree|rules|usage|look_ups|ended|layout|domain|topology|devices|mix|account|application_entries|placeholders|controls|run_log")
set(views ${sources})
list(FILTER views INCLUDE REGEX "^views/|wait_reasons|unschedulable")
set(waiting ${sources})
list(FILTER waiting INCLUDE REGEX "^forecast/|^views/waiting/|explain")
set(checkpoints ${sources})
list(FILTER checkpoints INCLUDE REGEX "checkpoint")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP hot)
set_source_files_properties(${cold} PROPERTIES UNITY_GROUP rest)
set_source_files_properties(${views} PROPERTIES UNITY_GROUP views)
set_source_files_properties(${waiting} PROPERTIES UNITY_GROUP waiting)
set_source_files_properties(${checkpoints} PROPERTIES UNITY_GROUP checkpoints)
set_target_properties(berth_scheduler PROPERTIES UNITY_BUILD_MODE GROUP)
target_compile_options(berth_scheduler PRIVATE $<$<CONFIG:Release>:-O3>)
# At its default limits, g++ stops inlining long before the end of so large a unit.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(berth_scheduler PRIVATE
    "$<$<CONFIG:Release>:--param=inline-unit-growth=300;--param=max-inline-insns-auto=80;--param=early-inlining-insns=30;-fno-plt>")
endif()
