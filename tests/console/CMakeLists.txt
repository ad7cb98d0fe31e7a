# One browser serves all cases, so they are one test to CTest. `make test`
# installs Node.js after configuring, so it is looked up only when the test runs.
add_test(NAME console
  COMMAND ${CMAKE_COMMAND} -E env BERTH=$<TARGET_FILE:berth>
    node ${CMAKE_CURRENT_SOURCE_DIR}/console_test.mjs)
