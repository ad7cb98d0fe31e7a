# One browser serves all cases of a file, so they are one test to CTest. `make
# test` installs Node.js after configuring, so it is looked up only when they run.
foreach(file console history)
  add_test(NAME console.${file}
    COMMAND ${CMAKE_COMMAND} -E env BERTH=$<TARGET_FILE:berth>
      node ${CMAKE_CURRENT_SOURCE_DIR}/${file}_test.mjs)
endforeach()
