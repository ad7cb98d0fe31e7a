berth_test(monitoring
  SOURCES event_ring_test.cc events_test.cc metrics_test.cc routes_test.cc
  USES berth_monitoring berth_shims berth_test_cluster berth_test_shim spdlog::spdlog)

add_executable(listing_bench listing_bench.cc)
target_compile_definitions(listing_bench PRIVATE BERTH_PROGRAM="$<TARGET_FILE:berth>")
target_link_libraries(listing_bench PRIVATE berth_history berth_local_server berth_si_proto)
add_dependencies(listing_bench berth)
add_dependencies(benchmarks listing_bench)

# `make test` unpacks Prometheus there.
add_test(NAME prometheus
  COMMAND ${CMAKE_COMMAND} -E env BERTH=$<TARGET_FILE:berth>
    node ${CMAKE_CURRENT_SOURCE_DIR}/prometheus_test.mjs)
set_tests_properties(prometheus PROPERTIES
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/build/prometheus/usr/bin)
