set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# System headers take most of the time, so a target's files are compiled in batches.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# What every target of the project is compiled with.
add_library(berth_options INTERFACE)
target_compile_features(berth_options INTERFACE cxx_std_20)
target_include_directories(berth_options INTERFACE ${PROJECT_SOURCE_DIR})
# Designated initializers leave out fields on purpose. Contracted arithmetic
# would round ratios, and so break ties, differently from machine to machine.
target_compile_options(berth_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# Checkouts then share one compiler cache, and the program names none of them.
target_compile_options(berth_options INTERFACE -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
# A unity build includes its sources, and g++ then takes them for headers.
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(berth_options INTERFACE -Wno-subobject-linkage)
endif()

# For programs alone: whoever embeds the library chooses their own.
add_library(berth_allocator INTERFACE)
if(BERTH_MIMALLOC)
  find_library(BERTH_MIMALLOC_LIBRARY mimalloc REQUIRED)
  target_link_options(berth_allocator INTERFACE
    "LINKER:--push-state,--no-as-needed,${BERTH_MIMALLOC_LIBRARY},--pop-state")
endif()

# berth_library(NAME SOURCES...) defines the static library berth_NAME.
function(berth_library name)
  add_library(berth_${name} STATIC ${ARGN})
  target_link_libraries(berth_${name} PUBLIC $<BUILD_INTERFACE:berth_options>)
endfunction()
