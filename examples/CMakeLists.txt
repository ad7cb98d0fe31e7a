# Builds the example shim. It is also a project of its own, as yours would be:
#
#   cmake -S examples -B shim                    # with an installed Berth
#   cmake -S examples -B shim -DBERTH_GIT=URL    # or with one that CMake fetches
#   cmake --build shim
cmake_minimum_required(VERSION 3.25)
project(ProcessShim LANGUAGES C CXX)

if(TARGET Berth::client)
  # This is Berth's own build.
elseif(BERTH_GIT)
  include(FetchContent)
  FetchContent_Declare(Berth GIT_REPOSITORY ${BERTH_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(Berth)
else()
  find_package(Berth 0.1 REQUIRED)
endif()

add_executable(process_shim process_shim.cc)
target_link_libraries(process_shim PRIVATE Berth::client Berth::embedded)
