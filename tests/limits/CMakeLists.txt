# Each limit at it and past it, floods, and steady churn.
berth_library(limits_rig churn.cc memory.cc)
target_link_libraries(berth_limits_rig PUBLIC berth_core berth_si_proto absl::str_format absl::time)
target_compile_options(berth_limits_rig PRIVATE -O0)

berth_test(limits
  SOURCES churn_test.cc health_test.cc scheduler_test.cc
  USES berth_limits_rig berth_rmproxy berth_test_cluster)
berth_test(server_limits
  SOURCES flood_test.cc inflate_test.cc raw_shim.cc server_test.cc
  USES berth_bounded_inflate berth_e2e_fixture berth_limits_rig)

add_executable(churn_bench churn_bench.cc)
target_compile_definitions(churn_bench PRIVATE BERTH_PROGRAM="$<TARGET_FILE:berth>")
target_compile_options(churn_bench PRIVATE -O0)
target_link_libraries(churn_bench PRIVATE berth_limits_rig berth_local_server berth_shims)
add_dependencies(churn_bench berth)
add_dependencies(benchmarks churn_bench)
