# `make test` installs Python's packages after configuring, and for Debian's own
# interpreter, which need not be the first on the PATH.
set(BERTH_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that tests the client")

# An instrumented server would only make them slower.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(name bad_input example kills package predicates recovery tasks tls tutorial wire)
    add_test(NAME PythonTest.${name}
      COMMAND ${CMAKE_COMMAND} -E env BERTH_PROGRAM=$<TARGET_FILE:berth>
        ${BERTH_PYTHON} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  endforeach()
endif()
