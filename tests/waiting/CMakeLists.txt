berth_test(waiting
  SOURCES forecast_test.cc job_cluster.cc way_out_test.cc
  USES berth_test_cluster)
