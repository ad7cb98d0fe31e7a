# A program that links instrumented libraries would need their flags too.
if(BERTH_INSTALL AND CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(case program manual links completion library)
    add_test(NAME InstallTest.${case}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR} ${case})
  endforeach()
endif()
