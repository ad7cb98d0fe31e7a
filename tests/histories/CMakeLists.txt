berth_library(random_queues random_queues.cc)
target_link_libraries(berth_random_queues PRIVATE absl::strings)

berth_test(histories
  SOURCES checked_cluster.cc histories_test.cc job_history.cc promises_test.cc
    random_outside.cc random_shim.cc trace_test.cc victims_test.cc
  USES berth_random_queues berth_reference berth_simulator berth_test_cluster)
