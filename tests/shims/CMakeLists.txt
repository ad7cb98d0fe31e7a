berth_test(shims
  SOURCES address_list_test.cc assumptions_test.cc chaos_test.cc divergence_test.cc
    example_test.cc ledger_test.cc replay_test.cc send_queue_test.cc session_client_test.cc
    steady_load.cc tls_test.cc
  USES berth_e2e_fixture)
add_dependencies(shims_test process_shim)

add_executable(session_bench session_bench.cc)
target_link_libraries(session_bench PRIVATE berth_local_server berth_shims)
add_dependencies(session_bench berth)
add_dependencies(benchmarks session_bench)
