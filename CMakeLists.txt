cmake_minimum_required(VERSION 3.25)
project(Berth VERSION 0.1.0 LANGUAGES C CXX)

option(BERTH_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(scheduler)
add_subdirectory(si-proto)
add_subdirectory(rmproxy)
add_subdirectory(store)
add_subdirectory(quota)
add_subdirectory(admin)
add_subdirectory(simulator)
add_subdirectory(shims)
add_subdirectory(cli)
add_subdirectory(examples)

if(BERTH_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
