# What the presets with sanitizers add to the project, to build quickly.

function(berth_use_precompiled directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "EXECUTABLE|STATIC_LIBRARY" AND NOT target STREQUAL berth_precompiled)
      target_precompile_headers(${target} REUSE_FROM berth_precompiled)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    berth_use_precompiled(${child})
  endforeach()
endfunction()

# Gives every target one precompiled header of the system's headers. gRPC's stay
# out, since they make a program need its library.
function(berth_precompile)
  file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
  berth_library(precompiled ${PROJECT_BINARY_DIR}/precompiled.cc)
  target_precompile_headers(berth_precompiled PRIVATE
    <algorithm> <chrono> <condition_variable> <deque> <filesystem> <fstream> <functional> <future>
    <map> <memory> <mutex> <optional> <random> <ranges> <set> <thread> <variant>
    <absl/container/btree_map.h> <absl/container/btree_set.h> <absl/container/flat_hash_map.h>
    <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h> <absl/status/statusor.h>
    <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/strings/str_join.h>
    <absl/strings/str_split.h> <absl/time/time.h>
    <google/protobuf/generated_message_reflection.h> <google/protobuf/map_field_inl.h>
    <google/protobuf/message.h> <gmock/gmock.h>)
  # So that ccache can keep it.
  target_compile_options(berth_precompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  # As in the tests, which would otherwise define it a second time.
  target_compile_definitions(berth_precompiled PRIVATE GTEST_HAS_PTHREAD=1)
  berth_use_precompiled(${PROJECT_SOURCE_DIR})
endfunction()

# These take too long when instrumented. Each can still be built by its name.
function(berth_leave_out_slow_programs)
  foreach(program berth_limits_rig limits_test server_limits_test soak)
    if(TARGET ${program})
      set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
endfunction()

# Once all targets exist.
cmake_language(DEFER CALL berth_leave_out_slow_programs)
if(NOT BERTH_FUZZERS)
  cmake_language(DEFER CALL berth_precompile)
endif()
