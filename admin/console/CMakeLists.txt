file(GLOB web_files CONFIGURE_DEPENDS web/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${web_files}" -DOUTPUT=${embedded}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${web_files} embed.cmake
  COMMENT "Embedding the web console"
  VERBATIM)
# On its own it compiles in a moment, and the linter does not need it to exist.
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

berth_library(console console.cc ${embedded})
target_link_libraries(berth_console PUBLIC berth_admin)
