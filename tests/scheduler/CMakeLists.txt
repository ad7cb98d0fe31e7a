berth_library(test_cluster
  harness/entries.cc
  harness/test_cluster.cc
  harness/transcript.cc)
target_link_libraries(berth_test_cluster PUBLIC berth_scheduler GTest::gmock)
target_compile_options(berth_test_cluster PRIVATE -O0)

berth_test(scheduler
  SOURCES
    allocations_test.cc
    applications_test.cc
    controls_test.cc
    devices_test.cc
    explain_test.cc
    gang_packing_test.cc
    gang_timeouts_test.cc
    gangs_test.cc
    gpu_packing_test.cc
    history_order_test.cc
    limits_test.cc
    many_types_test.cc
    node_terms_test.cc
    nodes_test.cc
    ordering_test.cc
    placement_test.cc
    pools_test.cc
    predicates_test.cc
    preemption_test.cc
    reach_test.cc
    reload_property_test.cc
    reload_test.cc
    replay_test.cc
    reservations_test.cc
    run_times_test.cc
    summary_tree_test.cc
    topology_test.cc
    victims_test.cc
  USES berth_test_cluster)
