# The whole system on one thread, under seeded faults. Unlike the tests, it is optimized.
add_executable(soak
  audit.cc
  books.cc
  books_requests.cc
  callers.cc
  digest.cc
  faulty_store.cc
  link.cc
  main.cc
  messages.cc
  server.cc
  session_link.cc
  shim.cc
  stage.cc
  stream_link.cc
  workload.cc
  workload_nodes.cc
  world.cc)
target_link_libraries(soak
  PRIVATE berth_allocator berth_quota berth_random_queues berth_reference berth_shims
          ${BERTH_SQLITECPP} spdlog::spdlog)

# The rarest outcomes come from the traits that these seeds draw at their start.
set(seeds 1 2 3 5 6 7 13 14 18 19 21 24 42 53 75 76 78 84 100 102 104 107 122 125)
list(TRANSFORM seeds PREPEND "--seed;")
add_test(NAME SoakTest.FixedSeedsPassAndReachEveryFaultAndOutcome
  COMMAND soak ${seeds} --reach-all)
add_test(NAME SoakTest.ASeedRepeatsItsRunAndAFailureNamesIt
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/driver_test.sh $<TARGET_FILE:soak>)

berth_test(crossings SOURCES crossings_test.cc USES berth_test_cluster)
