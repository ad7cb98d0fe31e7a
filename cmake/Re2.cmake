# Defines re2::re2, after abseil and before gRPC, which would else ask pkg-config
# for it. On Debian 13 that takes half a minute, to follow all of abseil's files.
if(NOT TARGET re2::re2)
  find_path(BERTH_RE2_HEADERS re2/re2.h REQUIRED)
  find_library(BERTH_RE2_LIBRARY re2 REQUIRED)
  add_library(re2::re2 UNKNOWN IMPORTED)
  set_target_properties(re2::re2 PROPERTIES
    IMPORTED_LOCATION ${BERTH_RE2_LIBRARY}
    INTERFACE_COMPILE_OPTIONS -pthread
    INTERFACE_INCLUDE_DIRECTORIES ${BERTH_RE2_HEADERS}
    INTERFACE_LINK_LIBRARIES absl::base)
endif()
set(re2_FOUND TRUE)
