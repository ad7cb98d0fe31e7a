berth_test(histories
  SOURCES checked_cluster.cc histories_test.cc random_outside.cc random_shim.cc trace_test.cc
  USES berth_reference berth_simulator berth_test_cluster)
