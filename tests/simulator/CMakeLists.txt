berth_test(simulator
  SOURCES formats_test.cc machines_test.cc reports_test.cc simulate_test.cc testing.cc theory_test.cc
    time_limits_test.cc traces_test.cc virtual_cluster_test.cc
  USES berth_simulator ZLIB::ZLIB)
target_compile_definitions(simulator_test PRIVATE BERTH_PROGRAM="$<TARGET_FILE:berth>")
add_dependencies(simulator_test berth)

add_executable(simulate_bench simulate_bench.cc)
target_link_libraries(simulate_bench PRIVATE berth_allocator berth_simulator)
add_dependencies(benchmarks simulate_bench)
