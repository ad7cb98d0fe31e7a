berth_test(checkpoints
  SOURCES failover_test.cc recording_cluster.cc records_test.cc
  USES berth_rmproxy berth_test_cluster )
