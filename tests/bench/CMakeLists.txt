find_package(benchmark CONFIG REQUIRED)

add_executable(scale_bench backlogs.cc bursts.cc gangs.cc gpus.cc main.cc many_sizes.cc
  reclaim.cc rig.cc)
target_link_libraries(scale_bench PRIVATE berth_allocator berth_scheduler benchmark::benchmark)
add_custom_target(benchmarks DEPENDS scale_bench)

add_executable(departures_bench departures.cc gpus.cc rig.cc)
target_link_libraries(departures_bench PRIVATE berth_allocator berth_traces)
add_dependencies(benchmarks departures_bench)

add_executable(tokens_bench tokens.cc)
target_link_libraries(tokens_bench
  PRIVATE berth_quota berth_redis_server benchmark::benchmark_main PkgConfig::HIREDIS)
add_dependencies(benchmarks tokens_bench)

foreach(bench grpc listing)
  add_executable(${bench}_bench ${bench}.cc wire_shim.cc)
  target_compile_definitions(${bench}_bench PRIVATE BERTH_PROGRAM="$<TARGET_FILE:berth>")
  target_link_libraries(${bench}_bench PRIVATE berth_allocator berth_history berth_local_server berth_si_proto)
  add_dependencies(${bench}_bench berth)
  add_dependencies(benchmarks ${bench}_bench)
endforeach()

add_executable(admission_bench admission.cc)
target_link_libraries(admission_bench PRIVATE berth_quota)
add_dependencies(benchmarks admission_bench)
