berth_test(shims
  SOURCES address_list_test.cc assumptions_test.cc chaos_test.cc divergence_test.cc
          example_test.cc recovery_test.cc reports_test.cc session_client_test.cc
          steady_load.cc tls_test.cc
  USES berth_e2e_fixture berth_rmproxy)
add_dependencies(shims_test process_shim)

foreach(bench failover_bench session_bench)
  add_executable(${bench} bench_load.cc ${bench}.cc)
  target_link_libraries(${bench} PRIVATE berth_local_server berth_shims)
  add_dependencies(${bench} berth)
  add_dependencies(benchmarks ${bench})
endforeach()
