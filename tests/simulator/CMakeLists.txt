berth_test(simulator
  SOURCES simulate_test.cc traces_test.cc virtual_cluster_test.cc
  USES berth_simulator)
