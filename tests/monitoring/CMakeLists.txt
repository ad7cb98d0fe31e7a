berth_test(monitoring
  SOURCES event_ring_test.cc events_test.cc metrics_test.cc routes_test.cc
  USES berth_monitoring berth_shims berth_test_cluster berth_test_shim spdlog::spdlog)

# `make test` unpacks Prometheus there.
add_test(NAME prometheus
  COMMAND ${CMAKE_COMMAND} -E env BERTH=$<TARGET_FILE:berth>
    node ${CMAKE_CURRENT_SOURCE_DIR}/prometheus_test.mjs)
set_tests_properties(prometheus PROPERTIES
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/build/prometheus/usr/bin)
