berth_library(http_client http_client.cc output.cc)
target_link_libraries(berth_http_client PUBLIC berth_admin PRIVATE CURL::libcurl)

# The commit is looked up in every build. A new one compiles only this file.
set(version ${CMAKE_CURRENT_BINARY_DIR}/version.cc)
add_custom_target(berth_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
    -DOUTPUT=${version} -P ${CMAKE_CURRENT_SOURCE_DIR}/version.cmake
  BYPRODUCTS ${version}
  COMMENT "Looking up the commit"
  VERBATIM)
set_source_files_properties(${version} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(berth backup_commands.cc main.cc shared_options.cc ${version})
add_dependencies(berth berth_commit)
add_custom_command(TARGET berth POST_BUILD
  COMMAND berth completion > berth.bash
  COMMAND berth manual > berth.1
  COMMAND gzip -9 --no-name --force --keep berth.1
  BYPRODUCTS berth.bash berth.1 berth.1.gz
  VERBATIM)
target_link_libraries(berth
  PRIVATE berth_allocator berth_bounded_inflate berth_rmproxy CLI11::CLI11 spdlog::spdlog)
add_subdirectory(config)
add_subdirectory(control)
add_subdirectory(demo)
add_subdirectory(history)
add_subdirectory(inspect)
add_subdirectory(reference)
add_subdirectory(serve)
add_subdirectory(simulate)
