find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# berth_test(NAME SOURCES files... USES targets...) defines the program NAME_test.
# Its cases run in the project's root, where they find examples/.
function(berth_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main)
  # Optimizing assertions takes far longer than running them.
  target_compile_options(${name}_test PRIVATE -O0)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

add_subdirectory(admin)
add_subdirectory(bench)
add_subdirectory(checkpoints)
add_subdirectory(console)
add_subdirectory(core)
add_subdirectory(e2e)
add_subdirectory(fuzz)
add_subdirectory(histories)
add_subdirectory(install)
add_subdirectory(limits)
add_subdirectory(monitoring)
add_subdirectory(operators)
add_subdirectory(python)
add_subdirectory(quota)
add_subdirectory(reference)
add_subdirectory(rmproxy)
add_subdirectory(scheduler)
add_subdirectory(shim)
add_subdirectory(shims)
add_subdirectory(simulator)
add_subdirectory(soak)
add_subdirectory(store)
add_subdirectory(threads)
add_subdirectory(waiting)

# Only `make bench` needs them.
get_target_property(programs benchmarks MANUALLY_ADDED_DEPENDENCIES)
set_target_properties(${programs} PROPERTIES EXCLUDE_FROM_ALL ON)
